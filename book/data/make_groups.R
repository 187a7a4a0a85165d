# R's answers on comparing groups and on delayed entry, for the tests and the cross-checks.
# Usage: Rscript make_groups.R [out.json]
suppressMessages({library(survival); library(cmprsk); library(Hmisc); library(jsonlite)})
out_path <- c(commandArgs(TRUE), "r_groups.json")[1]
tight <- coxph.control(eps = 1e-12, toler.chol = 1e-14, iter.max = 100)
errors <- function(fit) unname(sqrt(diag(vcov(fit))))
terms_of <- function(fit) list(coef = unname(coef(fit)), se = errors(fit))
wald <- function(fit, at) drop(coef(fit)[at] %*% solve(vcov(fit)[at, at], coef(fit)[at]))
curves <- function(formula, data, horizon) {
  table <- rbind(summary(survfit(formula, data, conf.type = "log-log"), rmean = horizon)$table)
  list(median = unname(table[, c("median", "0.95LCL", "0.95UCL"), drop = FALSE]),
    mean = unname(table[, "rmean"]), mean_se = unname(table[, "se(rmean)"]))
}

# The PBC trial, with follow-up rounded up to whole months so that many times are tied.
# Cause 1 is death, and cause 2 a transplant.
d <- subset(pbc, !is.na(trt))
d <- transform(d, time = ceiling(time / 30), cause = c(0, 2, 1)[status + 1], placebo = trt - 1,
  female = as.numeric(sex == "f"), edema = factor(edema), stage = factor(stage))
d$died <- d$cause == 1
cox <- function(right, event = "died") {
  coxph(as.formula(paste("Surv(time,", event, ") ~", right)), d, control = tight)
}
both_ways <- function(predictors, event) {
  crude <- lapply(predictors, cox, event)
  list(crude = list(coef = unname(unlist(lapply(crude, coef))), se = unlist(lapply(crude, errors))),
    adjusted = terms_of(cox(paste(predictors, collapse = " + "), event)))
}
# Nobody with the worst oedema had a transplant, so that coefficient runs to infinity.
separated <- suppressWarnings(cox("placebo + age + edema", "cause == 2"))
subdistribution <- function(design, ...) {
  fit <- crr(d$time, d$cause, design, ..., gtol = 1e-13, maxiter = 50)
  list(coef = unname(fit$coef), se = sqrt(diag(fit$var)))
}
gray <- function(group) cuminc(d$time, d$cause, group)$Tests[1, "stat"]

# The mean time lost to death, and its error from each patient's influence on the curve.
lost <- sapply(split(d, d$placebo), function(arm) {
  fit <- survfit(Surv(time, factor(cause)) ~ 1, arm, influence = TRUE)
  widths <- diff(pmin(c(fit$time, Inf), 120))
  moves <- fit$influence.pstate[, , 2]
  moves <- moves[, tail(seq_len(ncol(moves)), length(widths))]
  c(sum(widths * fit$pstate[, 2]), sqrt(sum((moves %*% widths)^2)))
})

knots <- unname(quantile(d$bili, c(0.05, 0.35, 0.65, 0.95)))
bent <- cox("placebo + rcspline.eval(bili, knots, inclx = TRUE)")
basis <- rcspline.eval(c(median(d$bili), 0.7, 3, 10), knots, inclx = TRUE)
apart <- cbind(0, sweep(basis[-1, ], 2, basis[1, ]))
within <- cox("age + edema + edema:placebo")

# Standardised differences: Austin's for a number and a pair, and Yang and Dalton's for levels.
pooled <- function(x, spread) abs(diff(tapply(x, d$placebo, mean))) / sqrt(mean(tapply(x, d$placebo, spread)))
shares <- prop.table(table(d$placebo, d$stage), 1)[, -1]
spread <- (diag(colSums(shares)) - crossprod(shares)) / 2

# Stanford's heart transplants, in intervals, and myeloma patients who entered after diagnosis.
changing <- coxph(Surv(start, stop, event) ~ age + year + surgery + transplant, heart, control = tight)
age_knots <- unname(quantile(heart$age, c(0.05, 0.35, 0.65, 0.95)))
curved <- update(changing, . ~ . - age + rcspline.eval(age, age_knots, inclx = TRUE))
late <- summary(survfit(Surv(entry, futime, death) ~ 1, myeloma), times = c(365, 1825), censored = TRUE)

write_json(list(
  versions = sapply(c("survival", "cmprsk", "Hmisc"), function(p) as.character(packageVersion(p)), simplify = FALSE),
  pbc = list(
    arms = curves(Surv(time, died) ~ placebo, d, 120), stages = curves(Surv(time, died) ~ stage, d, 120),
    lost = list(mean = unname(lost[1, ]), se = unname(lost[2, ])),
    gray = c(gray(d$placebo), gray(d$stage)),
    death = both_ways(c("placebo", "age", "edema"), "died"),
    transplant = both_ways(c("placebo", "age"), "cause == 2"),
    edema = c(wald(cox("edema"), 1:2), wald(cox("placebo + age + edema"), 3:4)),
    edema_separated = 2 * (separated$loglik[2] - cox("placebo + age", "cause == 2")$loglik[2]),
    fine_gray = subdistribution(model.matrix(~ placebo + age + edema, d)[, -1]),
    fine_gray_by_stage = subdistribution(model.matrix(~ placebo + age + edema, d)[, -1], cengroup = d$stage),
    fine_gray_crude = subdistribution(d$placebo),
    spline = list(at = c(0.7, 3, 10), log_ratio = drop(apart %*% coef(bent)),
      se = sqrt(diag(apart %*% vcov(bent) %*% t(apart))), bends = wald(bent, 3:4)),
    subgroups = list(coef = unname(coef(within)[4:6]), se = errors(within)[4:6],
      interaction = wald(cox("age + edema * placebo"), 5:6)),
    standardised = unname(c(pooled(d$age, var), pooled(d$female, function(x) mean(x) * (1 - mean(x))),
      sqrt(mahalanobis(shares[1, ], shares[2, ], spread))))
  ),
  heart = c(terms_of(changing), list(
    ph = unname(cox.zph(changing)$table[, "chisq"]),
    linearity = 2 * (curved$loglik[2] - changing$loglik[2]),
    # With exact ties, Cox's score test is the log-rank test, and it allows for entry.
    log_rank = coxph(Surv(start, stop, event) ~ transplant, heart, ties = "exact")$score
  )),
  myeloma = c(curves(Surv(entry, futime, death) ~ 1, myeloma, 1825), list(
    times = late$time, survival = late$surv, se = late$std.err,
    at_risk = sapply(late$time, function(t) with(myeloma, sum(entry < t & t <= futime)))
  ))
), out_path, auto_unbox = TRUE, digits = NA, pretty = TRUE, na = "null")
