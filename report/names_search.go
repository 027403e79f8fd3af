package report

// The codes of node-address's search, and of what it finds wrong with a Node itself.
const (
	CodeNotSearched   Code = "not-searched"
	CodeDeadNode      Code = "dead-node"
	CodeAddressShared Code = "address-shared"
	CodeNoAddress     Code = "no-address"
)
