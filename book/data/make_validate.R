# R's answers for the `validate` chapter. Run: Rscript book/data/make_validate.R book/data/r_validate.json
suppressPackageStartupMessages({ library(survival); library(riskRegression); library(prodlim); library(jsonlite) })
out_path <- commandArgs(trailingOnly = TRUE)[1]

# The patients outside the trial who have a prothrombin time.
d <- subset(pbc, is.na(trt) & !is.na(protime))
d$years <- d$time / 365.25
d$score <- with(d, 0.871 * log(bili) - 2.53 * log(albumin) + 0.039 * age + 2.38 * log(protime) + 0.859 * edema)
d$died <- as.integer(d$status == 2)
d$cause <- c(0, 2, 1)[d$status + 1]

# A made-up baseline, so that there are risks to score.
times <- c(2, 5)
baseline <- c(0.93, 0.77)
mean_score <- 5
risk <- sapply(baseline, function(s) 1 - s^exp(d$score - mean_score))

scored <- function(formula) {
  found <- Score(list(fixed = risk), formula, d, times = times, cause = 1, metrics = c("auc", "brier"))
  brier <- found$Brier$score
  states <- summary(survfit(Surv(d$years, factor(d[[all.vars(formula)[2]]])) ~ 1), times = times)
  list(
    auc = found$AUC$score$AUC, auc_se = found$AUC$score$se,
    brier = brier$Brier[brier$model == "fixed"], brier_se = brier$se[brier$model == "fixed"],
    null_brier = brier$Brier[brier$model != "fixed"], observed = states$pstate[, 2]
  )
}
ranking <- concordance(Surv(years, died) ~ score, d, reverse = TRUE)
slope <- coxph(Surv(years, died) ~ score, d)
kept <- coxph(Surv(years, died) ~ score, d, init = 1, iter.max = 0)

write_json(list(
  versions = sapply(c("survival", "riskRegression"), function(p) as.character(packageVersion(p)), simplify = FALSE),
  n = nrow(d), times = times, baseline = baseline, mean_score = mean_score, predicted = colMeans(risk),
  concordance = ranking$concordance, concordance_se = sqrt(ranking$var),
  slope = unname(coef(slope)), slope_se = sqrt(vcov(slope)[1]),
  censored = scored(Hist(years, died) ~ 1), competing = scored(Hist(years, cause) ~ 1),
  mean_risk = list(
    new_baseline = 1 - rowMeans(summary(survfit(kept, d), times = times)$surv),
    new_slope = 1 - rowMeans(summary(survfit(slope, d), times = times)$surv)
  )
), out_path, auto_unbox = TRUE, digits = NA, pretty = TRUE)
