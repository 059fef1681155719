module conformance

go 1.19

require plugbay v0.0.0

replace plugbay => ../../../sdk/go
