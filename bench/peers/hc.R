# Times bnlearn's hill climbing on a CSV file of discrete columns, and prints one line of JSON.
suppressMessages({ library(bnlearn); library(jsonlite) })
reading <- system.time(data <- read.csv(commandArgs(TRUE)[1], colClasses = "factor"))[["elapsed"]]
searching <- Inf
for (run in 1:3) searching <- min(searching, system.time(graph <- hc(data, score = "bic"))[["elapsed"]])
cat(toJSON(list(reading = reading, searching = searching, bic = score(graph, data, type = "bic")),
  auto_unbox = TRUE, digits = NA), "\n", sep = "")
