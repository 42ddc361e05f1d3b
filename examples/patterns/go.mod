module github.com/fca/fca/examples/patterns

go 1.26.0

require (
	github.com/fca/fca v0.0.0
	github.com/stretchr/testify v1.12.1
)

require golang.org/x/sys v0.51.0 // indirect

require (
	github.com/bits-and-blooms/bitset v1.30.0 // indirect
	github.com/cayleygraph/quad v1.3.0 // indirect
	github.com/piprate/json-gold v0.9.1
	github.com/pquerna/cachecontrol v0.2.0 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/exp v0.0.0-20261121134650-e1094eeca1b5 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/fca/fca => ../..
