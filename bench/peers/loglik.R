# bnlearn's log likelihood of a CSV file without missing cells: NETWORK.bif CASES.csv. It prints one line of JSON.
suppressMessages({ library(bnlearn); library(jsonlite) })
network <- read.bif(commandArgs(TRUE)[1])
data <- read.csv(commandArgs(TRUE)[2], colClasses = "character")
for (name in names(data)) data[[name]] <- factor(data[[name]], levels = dimnames(network[[name]]$prob)[[1]])
cat(toJSON(list(logLikelihood = as.numeric(logLik(network, data))), auto_unbox = TRUE, digits = NA), "\n", sep = "")
