# Writes effects.json, birthwt.csv and quine.csv. Run from the project's root: Rscript tests/lib/reference/effects.R
library(MASS)
library(emmeans)
library(brglm2)
library(glmmTMB)
library(splines)
library(jsonlite)

invisible(Sys.setlocale("LC_COLLATE", "C"))
folder <- "tests/lib/reference/"
write.csv(birthwt, paste0(folder, "birthwt.csv"), row.names = FALSE, quote = FALSE)
write.csv(quine, paste0(folder, "quine.csv"), row.names = FALSE, quote = FALSE)
load <- function(name) read.csv(paste0("data/", name, ".csv"), stringsAsFactors = TRUE)
ships <- subset(load("ships"), months > 0)
control <- glm.control(epsilon = 1e-15, maxit = 500)

effects <- function(fit, name, by = NULL, ...) {
  grid <- emmeans(fit, name, by = by, nesting = NULL, ...)
  numbers <- function(table) unname(as.matrix(Filter(is.numeric, as.data.frame(table)[, !names(table) %in% c(name, by)])))
  compared <- function(method, adjust) numbers(summary(contrast(grid, method), adjust = adjust, infer = TRUE))
  list(
    means = numbers(summary(grid, type = "response")), tukey = compared("pairwise", "tukey"),
    holm = compared("trt.vs.ctrl", "holm"), none = compared("pairwise", "none")
  )
}
weights <- glm(low ~ age + log(lwt) + factor(race) * smoke + ht, binomial, birthwt, control = control)
absence <- glm(Days ~ Eth + Sex + Age * Lrn, quasipoisson, quine, control = control)
counts <- glmmTMB(Days ~ Eth * Age + Sex, quine, nbinom2)
curved <- glm(bwt ~ ns(lwt, knots = c(110, 130), Boundary.knots = c(80, 250)) + factor(race), Gamma("log"), birthwt, control = control)
damage <- glm(incidents ~ type + built + period + offset(log(months)), poisson, ships, control = control)

tests <- function(small, large) {
  list(
    likelihood_ratio = anova(small, large)$Deviance[2] / summary(large)$dispersion,
    score = anova(small, large, test = "Rao")$Rao[2] / summary(large)$dispersion
  )
}
firth <- function(...) {
  fit <- glm(..., method = "brglmFit", type = "MPL_Jeffreys", epsilon = 1e-12, maxit = 5000)
  list(coef = coef(fit), se = sqrt(diag(vcov(fit))), deviance = deviance(fit))
}
probit <- glm(low ~ age + lwt + smoke + ht + ui, binomial("probit"), birthwt, control = control)
endometrial <- load("endometrial")
names(endometrial) <- c("a", "b", "c", "y")

writeLines(toJSON(list(
  effects = list(
    race = effects(weights, "race"),
    race_by_smoke = effects(weights, "race", "smoke", at = list(age = 30)),
    empty_cell = effects(absence, "Age", "Lrn", df = df.residual(absence)),
    negative_binomial = effects(counts, "Age", "Eth"),
    spline = effects(curved, "lwt", at = list(lwt = c(100, 150, 200))),
    exposure = effects(damage, "type", offset = 0),
    offset = effects(damage, "type")
  ),
  tests = list(
    probit = tests(glm(low ~ age + I(smoke + ht) + ui + offset(-0.01 * lwt), binomial("probit"), birthwt, control = control), probit),
    gamma = tests(update(curved, . ~ . - factor(race)), curved),
    poisson = tests(glm(incidents ~ built + period + offset(log(months)), poisson, ships, control = control), damage)
  ),
  drop1_aic = drop1(weights)$AIC[-1], bic = BIC(weights),
  firth = list(
    logit = firth(y ~ a + b + c, binomial, endometrial),
    probit = firth(y ~ a + b + c, binomial("probit"), endometrial),
    cloglog = firth(y ~ a + b + c, binomial("cloglog"), endometrial),
    log = firth(incidents ~ type + built + period + offset(log(months)), poisson, ships)
  )
), digits = I(12), auto_unbox = TRUE, na = "null"), paste0(folder, "effects.json"))
