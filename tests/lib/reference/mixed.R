# Writes mixed.json and the CSV files of its data. Run from the project's root: Rscript tests/lib/reference/mixed.R
library(lmerTest)
library(glmmTMB)
library(emmeans)
library(jsonlite)

invisible(Sys.setlocale("LC_COLLATE", "C"))
folder <- "tests/lib/reference/"
sets <- list(
  sleepstudy = sleepstudy, penicillin = Penicillin, pastes = Pastes[1:3],
  grouseticks = grouseticks[c("INDEX", "TICKS", "BROOD", "HEIGHT", "YEAR", "LOCATION")],
  verbagg = VerbAgg[c("r2", "Anger", "Gender", "btype", "situ", "id", "item")],
  owls = Owls[c("SiblingNegotiation", "FoodTreatment", "SexParent", "BroodSize", "Nest")]
)
for (name in names(sets)) write.csv(sets[[name]], paste0(folder, name, ".csv"), row.names = FALSE, quote = FALSE)

set.seed(1)
n <- 400
simulated <- data.frame(a = sample(90, n, TRUE, rexp(90)), b = sample(12, n, TRUE), x = round(rnorm(n), 2), w = sample(5, n, TRUE))
simulated$f <- sample(c("p", "q", "r"), n, TRUE)
eta <- with(simulated, 0.4 * x + rnorm(90, 0, 0.7)[a] + rnorm(90, 0, 0.5)[a] * x + rnorm(12, 0, 0.5)[b])
simulated <- transform(simulated,
  y = round(eta + rnorm(n) / sqrt(w), 3), count = rnbinom(n, 3, mu = w * exp(eta)),
  hits = rbinom(n, w, plogis(eta)), size = signif(rgamma(n, 4, 4 / exp(eta)), 4)
)
write.csv(simulated, paste0(folder, "simulated.csv"), row.names = FALSE, quote = FALSE)
load <- function(name) read.csv(paste0(folder, name, ".csv"))

spreads <- function(blocks) unname(unlist(lapply(blocks, function(block) {
  c(attr(block, "stddev"), attr(block, "correlation")[lower.tri(block)])
})))
normal <- function(formula, data, ...) {
  control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
  fit <- eval(substitute(lmer(formula, load(data), control = control, ...)))
  ml <- update(fit, REML = FALSE)
  table <- coef(summary(fit))
  tests <- if (nrow(table) > 1) unname(as.matrix(drop1(fit)[c("F value", "DenDF", "Pr(>F)")]))
  list(
    coef = table[, 1], se = table[, 2], df = table[, 3], loglik = as.numeric(logLik(ml)), ml_coef = fixef(ml),
    spreads = c(spreads(VarCorr(fit)), sigma(fit)), effects = unname(unlist(ranef(fit)[[1]])), tests = tests,
    fitted = unname(head(fitted(fit)))
  )
}
# glmmTMB stops short of the maximum, so its own objective gets three more Newton steps.
newton <- function(par, fn, gr, ...) {
  found <- nlminb(par, fn, gr)
  for (step in 1:3) found$par <- found$par - solve(optimHess(found$par, fn, gr), as.vector(gr(found$par)))
  list(par = found$par, objective = fn(found$par), convergence = 0, message = "")
}
laplace <- function(formula, data, family) {
  fit <- glmmTMB(formula, load(data), family, control = glmmTMBControl(optimizer = newton))
  table <- coef(summary(fit))$cond
  list(coef = table[, 1], se = table[, 2], loglik = as.numeric(logLik(fit)), spreads = c(spreads(VarCorr(fit)$cond), sigma(fit)))
}
slopes <- lmer(Reaction ~ Days + (Days | Subject), sleepstudy, REML = FALSE)
pairs <- lmer(y ~ f + x + (x | a) + (1 | b), simulated, control = lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10)))

writeLines(toJSON(list(
  fits = list(
    sleepstudy = normal(Reaction ~ Days + (Days | Subject), "sleepstudy"),
    independent = normal(Reaction ~ Days + (Days || Subject), "sleepstudy"),
    penicillin = normal(diameter ~ 1 + (1 | plate) + (1 | sample), "penicillin"),
    pastes = normal(strength ~ 1 + (1 | batch / cask), "pastes"),
    weighted = normal(y ~ x + f + (x | a) + (1 | b), "simulated", weights = w),
    grouseticks = laplace(TICKS ~ factor(YEAR) + scale(HEIGHT) + (1 | INDEX) + (1 | BROOD) + (1 | LOCATION), "grouseticks", poisson),
    verbagg = laplace(r2 == "Y" ~ Anger + Gender + btype + situ + (1 | id) + (1 | item), "verbagg", binomial),
    owls = laplace(SiblingNegotiation ~ FoodTreatment * SexParent + offset(log(BroodSize)) + (1 | Nest), "owls", nbinom2),
    counts = laplace(count ~ x + offset(log(w)) + (x | a) + (1 | b), "simulated", nbinom2),
    probit = laplace(cbind(hits, w - hits) ~ x + (x | a) + (1 | b), "simulated", binomial("probit")),
    cloglog = laplace(cbind(hits, w - hits) ~ x + (1 | a) + (1 | b), "simulated", binomial("cloglog")),
    gamma = laplace(size ~ x + (x | a) + (1 | b), "simulated", Gamma("log"))
  ),
  profile = unname(confint(slopes, devtol = 1e-6, delta = 0.05)),
  pairs = unname(as.matrix(summary(pairs(emmeans(pairs, "f", lmer.df = "satterthwaite")), infer = TRUE)[c(2, 3, 5, 6, 8)]))
), digits = I(10), auto_unbox = TRUE, null = "null"), paste0(folder, "mixed.json"))
