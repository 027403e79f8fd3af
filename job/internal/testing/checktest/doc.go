// Package checktest runs nodemend in the test's own process, against a real API server.
//
// A package that uses it has this TestMain, which stops the servers at the end:
//
//	func TestMain(m *testing.M) { os.Exit(labtest.Run(m)) }
//
// Each [Scene] has a cluster to itself, so tests run in parallel:
//
//	func TestAStalePodIsEvicted(t *testing.T) {
//		t.Parallel()
//		s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.2"), checktest.PodAt("p", "10.0.0.1"))
//		s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed")
//	}
//
// It imports job, and so every check. Use it from an external test package, such as podip_test.
package checktest
