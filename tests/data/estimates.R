# Usage: Rscript estimates.R EVENTS CURVES
#
# What R's survival package makes of a log of node,time,state in which each node's states alternate. Prints
# one "name,value" a line. The curves are read at the lengths that the CSV file CURVES lists.
library(survival)
files <- commandArgs(trailingOnly = TRUE)
events <- read.csv(files[1], colClasses = c("character", "numeric", "character"))
asked <- read.csv(files[2])

ended <- c(events$node[-1] == events$node[-nrow(events)], FALSE)
lengths <- round(ifelse(ended, c(events$time[-1], NA), max(events$time)) - events$time, 6)

put <- function(name, value) cat(sprintf("%s,%.12g\n", name, value), sep = "")
put_interval <- function(name, values) put(paste0(name, c("", "_low", "_high")), values)
around <- function(log_value, variance) exp(log_value + c(0, -1, 1) * qnorm(0.975) * sqrt(variance))

for (state in c("up", "down")) {
    spells <- data.frame(length = lengths, ended = ended)[events$state == state, ]
    name <- function(...) paste(state, ..., sep = ".")

    # Only its interval is wanted, and a null rate far from the estimate makes its p-value very costly.
    rate <- poisson.test(sum(spells$ended), sum(spells$length), r = sum(spells$ended) / sum(spells$length))
    put_interval(name("mean"), 1 / c(rate$estimate, rev(rate$conf.int)))

    weibull <- survreg(Surv(length, ended) ~ 1, spells, subset = length > 0)
    constant <- survreg(Surv(length, ended) ~ 1, spells, subset = length > 0, dist = "exponential",
                        init = -log(rate$estimate))
    put_interval(name("shape"), around(-log(weibull$scale), vcov(weibull)[2, 2]))
    put_interval(name("scale"), around(coef(weibull), vcov(weibull)[1, 1]))
    put(name("p_value"), pchisq(2 * (weibull$loglik[1] - constant$loglik[1]), 1, lower.tail = FALSE))

    # A length is printed to the millisecond, and may have been rounded down.
    curve <- survfit(Surv(length, ended) ~ 1, spells, conf.type = "log-log", timefix = FALSE)
    put(name("median"), curve$time[curve$surv <= 0.5][1])
    steps <- findInterval(asked$length[asked$spells == state] + 0.0005, curve$time)
    for (i in seq_along(steps)) {
        put_interval(name(i, "survival"), c(curve$surv[steps[i]], curve$lower[steps[i]], curve$upper[steps[i]]))
        put(name(i, "at_risk"), curve$n.risk[steps[i]])
    }
}
