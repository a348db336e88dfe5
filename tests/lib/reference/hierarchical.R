# Writes hierarchical.json. Run from the project's root: Rscript tests/lib/reference/hierarchical.R
library(MASS)
library(glmmTMB)
library(lme4)
library(jsonlite)

load_data <- function(name) read.csv(file.path("data", paste0(name, ".csv")), stringsAsFactors = TRUE)
entry <- function(data, formula, family, arguments, ...) {
  list(data = data, formula = formula, family = family, arguments = arguments, ...)
}
# Treatment contrasts are ordered differently in R and formulaic, so values are stored sorted.
sorted <- function(x) I(sort(unname(x)))

negative_binomial <- function(data, formula, r_formula, link = "log", arguments = list()) {
  rows <- load_data(data)
  if (!is.null(rows$months)) rows <- rows[rows$months > 0, ]
  fit <- do.call(glm.nb, list(r_formula, rows, link = link, control = glm.control(epsilon = 1e-13, maxit = 500)))
  entry(data, formula, "poisson", c(arguments, link = link),
    coef = sorted(coef(fit)), k = 1 / fit$theta, loglik = as.numeric(logLik(fit)), aic = AIC(fit))
}

beta_binomial <- function(data, formula, r_formula, link = "logit") {
  fit <- glmmTMB(r_formula, load_data(data), betabinomial(link))
  # A few Newton steps beyond where the optimiser stops.
  par <- fit$fit$par
  for (i in 1:4) par <- par - solve(numDeriv::jacobian(fit$obj$gr, par), as.vector(fit$obj$gr(par)))
  se <- sqrt(diag(solve(numDeriv::jacobian(fit$obj$gr, par))))
  last <- length(par)
  entry(data, formula, "binomial", list(trials = "n", link = link),
    coef = sorted(par[-last]), se = sorted(se[-last]), gamma = unname(exp(-par[last])), loglik = -as.numeric(fit$obj$fn(par)))
}

normal_effect <- function(data, formula, r_formula, family, arguments) {
  rows <- load_data(data)
  control <- glmerControl("bobyqa", optCtrl = list(rhoend = 1e-10), tolPwrss = 1e-13)
  fit <- glmer(r_formula, rows, family, nAGQ = 25, control = control)
  # With nAGQ > 1 lme4 reports the log-likelihood less that of the saturated model.
  y <- getME(fit, "y")
  n <- weights(fit)
  saturated <- sum(if (family$family == "poisson") dpois(y, y, log = TRUE) else dbinom(round(n * y), n, y, log = TRUE))
  entry(data, formula, family$family, c(arguments, link = family$link, mixing = "normal"),
    coef = sorted(fixef(fit)), se = sorted(sqrt(diag(as.matrix(vcov(fit, use.hessian = TRUE))))),
    sigma = unname(getME(fit, "theta")), loglik = as.numeric(logLik(fit)) + saturated)
}

one_way <- function(data, formula, r_formula, arguments, REML = FALSE) {
  rows <- load_data(data)
  rows$w <- if (is.null(arguments$weights)) 1 else rows[[arguments$weights]]
  control <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-12))
  fit <- do.call(lmer, list(r_formula, rows, REML = REML, weights = rows$w, control = control))
  if (REML) {
    return(entry(data, formula, "normal", c(arguments, method = "reml"), coef = sorted(fixef(fit)),
      se = sorted(sqrt(diag(as.matrix(vcov(fit))))), gamma = as.numeric(VarCorr(fit)[[1]]), dispersion = sigma(fit)^2,
      loglik = as.numeric(logLik(refitML(fit)))))
  }
  entry(data, formula, "normal", arguments, coef = sorted(fixef(fit)), gamma = as.numeric(VarCorr(fit)[[1]]),
    dispersion = sigma(fit)^2, loglik = as.numeric(logLik(fit)), aic = AIC(fit))
}

fits <- list(
  salmonella = negative_binomial("salmonella", "colonies ~ log(dose + 10) + dose", colonies ~ log(dose + 10) + dose),
  salmonella_sqrt = negative_binomial("salmonella", "colonies ~ log(dose + 10) + dose", colonies ~ log(dose + 10) + dose, "sqrt"),
  ships = negative_binomial("ships", "incidents ~ type", incidents ~ type + offset(log(months)), arguments = list(exposure = "months")),
  doctor_visits = negative_binomial("doctor_visits_de", "doctor_visits ~ sex + age + income", doctor_visits ~ sex + age + income),
  seeds = beta_binomial("orobanche_seeds", "germinated ~ genotype * extract", cbind(germinated, n - germinated) ~ genotype * extract),
  rats = beta_binomial("rat_litters", "dead ~ haemoglobin", cbind(dead, n - dead) ~ haemoglobin),
  rats_cloglog = beta_binomial("rat_litters", "dead ~ haemoglobin", cbind(dead, n - dead) ~ haemoglobin, "cloglog"),
  cattle = normal_effect("cattle_herds", "new_cases ~ C(period)", cbind(new_cases, n - new_cases) ~ factor(period) + (1 | herd),
    binomial(), list(trials = "n", groups = "herd")),
  rats_normal = normal_effect("rat_litters", "dead ~ haemoglobin", cbind(dead, n - dead) ~ haemoglobin + (1 | litter),
    binomial("probit"), list(trials = "n")),
  kicks = normal_effect("horse_kicks", "deaths ~ I((year - 1885) / 10)", deaths ~ I((year - 1885) / 10) + (1 | corps),
    poisson(), list(groups = "corps")),
  dyestuff = one_way("dyestuff", "grams ~ 1", grams ~ 1 + (1 | batch), list(groups = "batch")),
  claims = one_way("hachemeister", "mean_claim ~ 1", mean_claim ~ 1 + (1 | state), list(groups = "state", weights = "claims")),
  schools = one_way("maths_scores", "score ~ sector", score ~ sector + (1 | school), list(groups = "school")),
  dyestuff_reml = one_way("dyestuff", "grams ~ 1", grams ~ 1 + (1 | batch), list(groups = "batch"), TRUE),
  claims_reml = one_way("hachemeister", "mean_claim ~ 1", mean_claim ~ 1 + (1 | state), list(groups = "state", weights = "claims"), TRUE),
  schools_reml = one_way("maths_scores", "score ~ sector", score ~ sector + (1 | school), list(groups = "school"), TRUE)
)
dyestuff <- lmer(grams ~ 1 + (1 | batch), load_data("dyestuff"), REML = FALSE)
versions <- sapply(c("MASS", "glmmTMB", "lme4"), function(name) as.character(packageVersion(name)), simplify = FALSE)
write_json(
  list(versions = c(R = R.version.string, versions), fits = fits,
    dyestuff = list(profile = unname(confint(profile(dyestuff, devtol = 1e-6, delta = 0.05))), means = coef(dyestuff)$batch[, 1])),
  "tests/lib/reference/hierarchical.json", digits = NA, auto_unbox = TRUE, pretty = TRUE
)
