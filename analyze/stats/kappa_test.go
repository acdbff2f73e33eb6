package stats

import (
	"math"
	"testing"
)

func TestKappa(t *testing.T) {
	// They agree on 35 of 50, and chance is 0.5*0.6 + 0.5*0.4.
	share, kappa := Ratings{both: 20, neither: 15, firstOnly: 5, secondOnly: 10}.Agreement()
	if share != 0.7 || math.Abs(kappa-0.4) > 1e-12 {
		t.Errorf("agreement %v, kappa %v", share, kappa)
	}
	if _, kappa := (Ratings{both: 9}).Agreement(); !math.IsNaN(kappa) {
		t.Errorf("kappa is %v where chance explains everything", kappa)
	}
}
