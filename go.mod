module github.com/fca/fca

go 1.26.0

require (
	github.com/bits-and-blooms/bitset v1.30.0
	github.com/stretchr/testify v1.12.1
	golang.org/x/exp v0.0.0-20261121134650-e1094eeca1b5
	golang.org/x/sys v0.51.0
	golang.org/x/text v0.44.0
	pgregory.net/rapid v1.3.0
)

require go.yaml.in/yaml/v3 v3.0.5 // indirect
