# Records glmnet's answers for test_lasso.py: Rscript make_lasso.R > r_lasso.json
suppressMessages({library(glmnet); library(survival)})

# Lehmer's generator, which the test repeats exactly. The data are simulated.
n <- 60; p <- 150; state <- 1
u <- sapply(seq_len(n * (p + 2)), function(i) (state <<- (state * 48271) %% 2147483647) / 2147483647)
u <- matrix(u, n)
Z <- qnorm(u[, 1:p])
time <- ceiling(-10 * log(u[, p + 1]) / exp(Z[, 3] - Z[, 4]))
y <- Surv(time, u[, p + 2] < 0.75)
penalties <- c(0.3, 0.2, 0.15, 0.1)

# glmnet scales the penalty factors to sum to p.
path <- function(y, free) {
  fit <- glmnet(Z, y, family = "cox", standardize = FALSE, thresh = 1e-16, maxit = 1e7,
                lambda = penalties * (p - free) / p, penalty.factor = as.numeric(seq_len(p) > free))
  rows <- apply(as.matrix(coef(fit)), 2, function(each) paste(signif(each, 8), collapse = ","))
  paste0("[[", paste(rows, collapse = "],\n["), "]]")
}
glmnet.control(epsnr = 1e-12, mxitnr = 1000)
cat(sprintf('{"glmnet": "%s",\n"penalties": [%s],\n"plain": %s,\n"free": %s,\n"strata": %s}\n',
            packageVersion("glmnet"), paste(penalties, collapse = ", "),
            path(y, 0), path(y, 2), path(stratifySurv(y, rep(1:2, n / 2)), 2)))
