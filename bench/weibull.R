# Usage: Rscript weibull.R FILE.avt
#
# The baseline of the case `analyze`: reads the up spells of an .avt file, and fits one censored Weibull.
library(survival)
file <- commandArgs(trailingOnly = TRUE)[1]
widths <- count.fields(file)
times <- scan(file, quiet = TRUE)[sequence(widths) > 2]
starts <- times[c(TRUE, FALSE)]
ends <- times[c(FALSE, TRUE)]
fit <- survreg(Surv(ends - starts, ends < max(ends)) ~ 1, subset = ends > starts)
cat("shape", 1 / fit$scale, "scale", exp(coef(fit)), "\n")
