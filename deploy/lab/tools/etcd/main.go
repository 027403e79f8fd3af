// Command etcd is the upstream etcd server. The lab builds it because packaged
// releases are too old for the API server's cached consistent reads.
package main

import (
	"os"

	"go.etcd.io/etcd/server/v3/etcdmain"
)

func main() { etcdmain.Main(os.Args) }
