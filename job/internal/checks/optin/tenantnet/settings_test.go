package tenantnet_test

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const setBack = "amber tenant-edited fixed"

func amberWithVNI(vni int) tenantObject { return tenantOf("amber", vni, 1, 2, 3) }

func TestTenantInUseGetsItsSettingsBack(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.addDefault()
	s.Run().Want(report.StatusClean)
	for says, edit := range map[string]func(*tenantObject){
		"vni was changed from 40 to 41": func(t *tenantObject) { t.Spec.VNI = 41 },
		"vni was changed from 40 to 1":  func(t *tenantObject) { t.Spec.VNI = 1 },
		"prefix was changed":            func(t *tenantObject) { t.Spec.Prefix = 25 },
		"spec.name was changed":         func(t *tenantObject) { t.Spec.Name = "other" },
	} {
		s.put(checktest.With(tenantAmber(), edit))
		s.WantText(s.Run().Want(report.StatusRepaired, setBack).Stdout, says)
		s.wantTenant(tenantAmber())
	}

	s.put(amberWithVNI(41))
	s.moveW1()
	s.wantNoPatch(s.Run("--nodes=elsewhere"))
	s.Run().Want(report.StatusRepaired, setBack, tenantMoveFixed, "defaulttenant stale-tenant-ip fixed")
	s.wantTenant(tenantAmberMoved())
	s.wantQuiet(report.StatusClean)
}

func TestTenantThatIsNewOrNotInUseMayChange(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Run().Want(report.StatusClean)
	s.Must(s.Cluster.Admin.Discovery().RESTClient().Delete().AbsPath(tenantPath("default", "amber")).Do(s.Context()).Error())
	s.put(amberWithVNI(41))
	s.wantNoPatch(s.Run().Want(report.StatusClean))

	for _, vni := range []int{50, 51} {
		s.put(checktest.With(tenantOf("blue", vni), func(t *tenantObject) { t.Spec.Nodes = []tenantEntry{{Name: "w1"}} }))
		s.wantNoPatch(s.Run().Want(report.StatusAttention, "blue tenant-entry-incomplete manual invalid"))
	}
}

func TestTenantIsNotSetBackToAVNIThatAnotherHasTaken(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Run().Want(report.StatusClean)
	s.put(amberWithVNI(41), tenantOf("blue", 40))
	s.wantNoPatch(s.Run().Want(report.StatusAttention,
		"amber tenant-edited manual invalid", "amber tenant-shared-vni manual invalid", "blue tenant-shared-vni manual invalid"))
}
