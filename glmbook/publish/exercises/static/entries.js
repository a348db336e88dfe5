// Reads the number that a student typed. glmbook/notebook/exercises/entries.py follows the same rules.
const Entries = (() => {
  const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻";
  const DECIMAL = /^(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]+)?/;
  const POWER_OF_TEN = /^\*10\^(?:\(([+-]?[0-9]+)\)|([+-]?[0-9]+))(?![0-9.,^])/;
  const SPACE_BEFORE_THREE_DIGITS = /([0-9])\s(?=[0-9]{3}(?![0-9]))/g;
  const SPACE_INSIDE_A_NUMBER = /[0-9.,]\s+[0-9.,]/;
  const ONE_SEPARATOR = /^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$/;
  const SEVERAL_SEPARATORS = /^[+-]?[0-9]{1,3}(?:[.,][0-9]{3})+[.,][0-9]+$/;
  const LONGEST_ENTRY = 100;

  // Its message is the verdict.
  class Refusal extends Error {}

  function finite(value) {
    if (!Number.isFinite(value)) throw new Refusal("unreadable");
    return value;
  }

  function evaluate(text, lang) {
    let rest = text;

    function take(pattern) {
      const found = pattern.exec(rest);
      if (found) rest = rest.slice(found[0].length);
      return found;
    }

    function sum() {
      let value = product();
      for (let sign; (sign = take(/^[+-]/)); ) value = finite(sign[0] === "+" ? value + product() : value - product());
      return value;
    }

    function product() {
      let value = power();
      for (let sign; (sign = take(/^[*/]/)); ) value = finite(sign[0] === "*" ? value * power() : value / power());
      return value;
    }

    function power(isExponent = false) {
      const sign = take(/^[+-]/)?.[0] === "-" ? -1 : 1;
      const base = take(/^\(/) ? bracketed() : number(isExponent);
      return finite(sign * (take(/^\^/) ? base ** power(true) : base));
    }

    function bracketed() {
      const value = sum();
      if (!take(/^\)/)) throw new Refusal("unreadable");
      return value;
    }

    // A power of ten belongs to the number before it, so 1/4·10^2 is 1/400.
    function number(isExponent) {
      const [digits] = take(DECIMAL) ?? [];
      if (!digits) throw new Refusal("unreadable");
      const tens = !isExponent && !digits.includes("e") && take(POWER_OF_TEN);
      if (!tens && lang === "en" && digits.includes(",") && ONE_SEPARATOR.test(digits)) throw new Refusal("ambiguous");
      return finite(Number(digits.replace(",", ".") + (tens ? `e${tens[1] ?? tens[2]}` : "")));
    }

    const value = sum() / (take(/^%/) ? 100 : 1);
    if (rest) throw new Refusal("unreadable");
    return value;
  }

  // The entry's value, and its value if its comma or point were meant to separate thousands.
  function readings(entry, lang) {
    const raised = (digits) => `^(${[...digits].map((one) => "0123456789+-"[SUPERSCRIPTS.indexOf(one)]).join("")})`;
    let text = entry.toLowerCase().replace(/[−–]/g, "-").replace(SPACE_BEFORE_THREE_DIGITS, "$1");
    if (entry.length > LONGEST_ENTRY || SPACE_INSIDE_A_NUMBER.test(text)) throw new Refusal("unreadable");
    text = text.replace(/\s/g, "").replaceAll("**", "^").replace(new RegExp(`[${SUPERSCRIPTS}]+`, "g"), raised);
    text = text.replace(/[×·⋅]|x(?=10\^)/g, "*");
    if (SEVERAL_SEPARATORS.test(text)) throw new Refusal("ambiguous");
    const value = evaluate(text, lang);
    return [value, ONE_SEPARATOR.test(text) ? 1000 * value : null];
  }

  return { readings, Refusal };
})();
