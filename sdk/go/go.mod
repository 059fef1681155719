module plugbay

go 1.19
