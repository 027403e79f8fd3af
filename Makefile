# The Kubernetes release of the lab, such as 1.29.4. Left empty, an installed
# kube-apiserver of any version will do, and failing that 1.34.3 is downloaded.
KUBE_VERSION ?=
export KUBE_VERSION

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOLANGCI_LINT ?= golangci-lint

# No cached results: tests build the binary and start servers, which go test cannot see change.
GO_TEST = go test -count=1 -timeout=20m $(if $(filter 1,$(RACE)),-race)

.DEFAULT_GOAL := help
.PHONY: help build demo lab test e2e lint bin/demo

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / {printf "  make %-6s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/nodemend
	CGO_ENABLED=0 go build -ldflags '-X github.com/nodemend/nodemend/job.version=$(VERSION)' -o bin/nodemend .

demo: build bin/demo ## Break a local cluster, then plan, repair and run clean
	@bin/demo

lab: build bin/demo ## Leave that broken cluster up until Ctrl-C
	@bin/demo -stay

test: ## Run the tests; RACE=1 adds the race detector, TESTFLAGS goes to go test
	$(GO_TEST) ./... $(TESTFLAGS)

e2e: ## Run the tests that need the real controller manager and scheduler
	$(GO_TEST) -tags e2e ./deploy/lab/e2e $(TESTFLAGS)

lint: ## Run go vet and golangci-lint on both modules
	go vet -tags e2e ./...
	$(GOLANGCI_LINT) run ./...
	cd deploy/lab/tools && CGO_ENABLED=0 go vet ./... && CGO_ENABLED=0 $(GOLANGCI_LINT) run ./...

# Without cgo, like the product, so that the two share their compiled packages.
bin/demo:
	@CGO_ENABLED=0 go build -o $@ ./deploy/lab/demo
