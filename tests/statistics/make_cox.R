# R's answers on clustered errors, delayed entry, near ties and Firth's penalty.
# Usage: Rscript make_cox.R [out.json]
suppressMessages({library(survival); library(jsonlite)})
tight <- coxph.control(eps = 1e-12, toler.chol = 1e-14, iter.max = 100)
block <- function(fit) list(coef = I(unname(coef(fit))), se = I(sqrt(diag(fit$var))), loglik = fit$loglik[2])

# Firth's fit shares nothing with ours: coxph gives the likelihood and the information at fixed
# coefficients, and optimisers that use no derivatives do the rest.
firth <- function(d, ties) {
  at <- function(b) coxph(Surv(time, status) ~ rare + age + strata(sex), d, ties = ties, init = b, iter.max = 0)
  penalised <- function(b) { fit <- at(b); fit$loglik[2] - log(det(fit$var)) / 2 }
  profile <- function(b) optimize(function(a) penalised(c(b, a)), c(-0.2, 0.2), maximum = TRUE, tol = 1e-9)
  best <- optimize(function(b) profile(b)$objective, c(-8, 2), maximum = TRUE, tol = 1e-8)
  coef <- c(best$maximum, profile(best$maximum)$maximum)
  statistic <- function(b) 2 * (best$objective - profile(b)$objective)
  limit <- function(end) uniroot(function(b) statistic(b) - qchisq(0.95, 1), sort(c(coef[1], end)), tol = 1e-7)$root
  list(coef = coef, se = sqrt(diag(at(coef)$var)), low = limit(-12), high = limit(3),
       p = pchisq(statistic(0), 1, lower.tail = FALSE))
}

# In months, for many ties. The flag marks the first six who were censored.
months <- transform(lung, time = ceiling(time / 30), status = status - 1)
months$rare <- as.numeric(seq_len(nrow(months)) %in% which(months$status == 0)[1:6])
near <- transform(months, time = (time + age / 10) - age / 10)

out <- list(survival = as.character(packageVersion("survival")), near_ties = block(coxph(Surv(time, status) ~ age + sex, near, control = tight)))
out$robust_score <- c(coxph(Surv(tstop - tstart, status) ~ treat, cgd, cluster = id, ties = "breslow")$rscore)
for (ties in c("efron", "breslow")) out[[ties]] <- list(
  cgd = block(coxph(Surv(tstop - tstart, status) ~ treat, cgd, cluster = id, ties = ties, control = tight)),
  cgd_entry = block(coxph(Surv(tstart, tstop, status) ~ treat + age + strata(sex), cgd, cluster = id, ties = ties, control = tight)),
  heart = block(coxph(Surv(start, stop, event) ~ age + year + surgery + transplant, heart, ties = ties, control = tight)),
  firth = firth(months, ties)
)
write_json(out, c(commandArgs(TRUE), "r_cox.json")[1], auto_unbox = TRUE, digits = 10, pretty = TRUE)
