# Simulates data.csv and writes what mboost and stabs make of it to fits.json. In this folder: Rscript make.R
suppressMessages({library(mboost); library(survival)})
set.seed(1)
n <- 80
d <- data.frame(a = runif(n, 0, 4), b = rnorm(n), z = rnorm(n), hour = runif(n, 0, 24))
curves <- t(apply(matrix(rnorm(n * 12), n), 1, cumsum))
colnames(curves) <- paste0("s", 1:12)
d <- round(cbind(d, curves), 2)
d$g <- factor(sample(c("p", "q", "r"), n, TRUE))
d$id <- factor(sample(letters[1:10], n, TRUE))
f <- sin(1.5 * d$a) + 0.4 * d$b
d$y <- round(f + d$z * d$a / 2 + cos(d$hour * pi / 12) + (d$s9 - d$s3) / 4 + as.integer(d$id) / 5 + rnorm(n), 2)
d$amount <- round(rgamma(n, 3, 3 / exp(f)), 3)
d$count <- rnbinom(n, mu = exp(1 + f), size = 2)
d$time <- pmin(ceiling(10 * rexp(n, exp(f))), 30)
d$event <- rbinom(n, 1, 0.75) * (d$time < 30)
d$w <- sample(0:3, n, TRUE)
folds <- cv(rep(1, n), B = 3)
colnames(folds) <- paste0("fold", 1:3)
write.csv(cbind(d, folds), "data.csv", row.names = FALSE, quote = FALSE)

out <- list()
control <- boost_control(mstop = 40, nu = 0.1)
record <- function(name, model) {
  out[[paste0(name, ".fitted")]] <<- fitted(model)
  out[[paste0(name, ".selected")]] <<- selected(model) - 1
  out[[paste0(name, ".risk")]] <<- risk(model)
  invisible(model)
}
splines <- function(target, ...) gamboost(reformulate(c("bbs(a)", "bbs(b)", "bbs(z)"), target), d, control = control, ...)
held_out <- function(model) t(suppressWarnings(cvrisk(model, folds = folds * model.weights(model), papply = lapply)))

gaussian <- splines("y")
out$gaussian.cvrisk <- held_out(gaussian)
out$weighted.cvrisk <- held_out(splines("y", weights = d$w))
corrected <- AIC(gaussian, "corrected")
out$aic.df <- attr(corrected, "df")
out$aic.corrected <- attr(corrected, "AIC")
out$aic.gmdl <- attr(AIC(gaussian, "gMDL"), "AIC")
out$aic.weighted <- attr(AIC(splines("y", weights = d$w), "corrected"), "AIC")
control$risk <- "oobag"
record("oob", splines("y", weights = d$w))
control$risk <- "inbag"

record("expectile", splines("y", family = ExpectReg(0.8), offset = 2))
out$gamma.nuisance <- nuisance(record("gamma", splines("amount", family = GammaReg(), offset = log(mean(d$amount)))))
negbin <- record("negbin", splines("count", family = NBinomial()))
out$negbin.nuisance <- nuisance(negbin)
out$negbin.cvrisk <- held_out(negbin)
cox <- record("cox", splines("Surv(time, event)", family = CoxPH()))
out$cox.cvrisk <- held_out(cox)
curve <- survFit(cox, d[1:2, ])
out$cox.times <- curve$time
out$cox.survival <- curve$surv
record("cox_weighted", splines("Surv(time, event)", family = CoxPH(), weights = d$w))

# mboost steps all classes at once, so the two paths meet only at their end, the maximum of the likelihood.
classes <- list(g = d$g, b = d$b, class = factor(c("p", "q")))
multinomial <- mboost(g ~ bols(b) %O% bols(class, contrasts.arg = "contr.dummy"), classes, family = Multinomial(),
                      control = boost_control(mstop = 400, nu = 1))
out$multinomial.probabilities <- predict(multinomial, type = "response")

boost <- function(formula) mboost(formula, d, control = control)
for (shape in c("increasing", "decreasing", "convex", "concave")) {
  record(shape, boost(y ~ bmono(a, constraint = shape) + bmono(b, constraint = shape) + bols(z)))
}
record("cyclic", boost(y ~ bbs(hour, cyclic = TRUE, boundary.knots = c(0, 24)) + bbs(a)))
record("random", boost(y ~ brandom(id, df = 3) + brandom(id, by = z, df = 3) + bols(b)))
record("varying", boost(y ~ bbs(a, by = z) + bbs(b, by = g, df = 6) + bbs(a)))

# A signal learner is a ridge-like fit on the integrals of the centred curves against B-splines.
B <- splines::splineDesign(1 + 11 / 5 * (-3:8), 1:12, 4, outer.ok = TRUE)
Z <- scale(as.matrix(d[colnames(curves)]), scale = FALSE) %*% (c(0.5, rep(1, 10), 0.5) * B)
record("signal", boost(y ~ buser(Z, crossprod(diff(diag(8))), df = 4) + bbs(a)))

bound <- function(...) unlist(stabs::stabsel_parameters(p = 200, ...)[c("q", "cutoff", "PFER")])
out$stabs <- c(bound(q = 10, PFER = 1), bound(q = 20, PFER = 1), bound(cutoff = 0.75, PFER = 1),
               bound(q = 10, cutoff = 0.9), bound(q = 10, PFER = 1, sampling.type = "MB"),
               bound(cutoff = 0.75, PFER = 1, sampling.type = "MB"))

lines <- sprintf('"%s": [%s]', names(out), sapply(out, function(x) paste(signif(as.vector(x), 8), collapse = ",")))
version <- sprintf('"mboost": "%s"', packageVersion("mboost"))
writeLines(c("{", paste(c(version, lines), collapse = ",\n"), "}"), "fits.json")
