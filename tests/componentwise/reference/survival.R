# Writes survival.json, with survival 3.8. Run it in this folder: Rscript survival.R
library(survival)
d <- subset(read.csv("data.csv"), w > 0)
fits <- list()
for (ties in c("breslow", "efron")) for (stratified in c(FALSE, TRUE)) for (weighted in c(FALSE, TRUE)) {
  d$weight <- if (weighted) d$w else 1
  formula <- if (stratified) Surv(time, event) ~ a + b + z + strata(g) else Surv(time, event) ~ a + b + z
  fit <- coxph(formula, d, weights = weight, ties = ties, control = coxph.control(eps = 1e-11))
  curve <- function(i) summary(survfit(fit, d[i, ]), times = c(1, 2, 4), extend = TRUE)$surv
  fits[[paste(ties, stratified, weighted)]] <- list(
    slopes = unname(coef(fit)), loglik = fit$loglik, concordance = concordance(fit)$concordance,
    survival = c(sapply(1:5, curve)))
}
jsonlite::write_json(fits, "survival.json", digits = 12)
