package pods

// rookMonitorRemedy follows Rook's pages on monitor health and on disaster recovery.
const rookMonitorRemedy = "a Ceph monitor is known to its peers by its address, so neither recreating it nor editing it helps; " +
	"while the other monitors have a quorum, Rook's operator fails it over to a new monitor, by default after 10 minutes " +
	"(to force that, scale its Deployment to 0 and wait); without a quorum, follow Rook's guide to disaster recovery"

// PeerRemedy takes a pod's labels. It knows the workloads whose address is their identity, which only their own operator can replace.
func PeerRemedy(labels map[string]string) (hint string, known bool) {
	if labels["app"] == "rook-ceph-mon" {
		return rookMonitorRemedy, true
	}
	return "", false
}
