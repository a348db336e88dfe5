// The reader's code in the browser's storage, which may be switched off or full. Both editions share it.
export function storageOf(page) {
  const prefix = `glmbook-code:${page}:`;
  const attempt = (action, otherwise) => {
    try {
      return action();
    } catch {
      return otherwise;
    }
  };
  return {
    ids: () => attempt(() => Object.keys(localStorage), []).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length)),
    recall: (id) => attempt(() => localStorage.getItem(prefix + id), null),
    // Says whether it could.
    keep: (id, source) => attempt(() => localStorage.setItem(prefix + id, source) ?? true, false),
    forget: (id) => attempt(() => localStorage.removeItem(prefix + id)),
    onChangeElsewhere: (listener) => addEventListener("storage", ({ key, newValue }) => key?.startsWith(prefix) && listener(key.slice(prefix.length), newValue)),
  };
}
