package stats

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Holm adjusts p-values so that the chance of any false rejection in a family
// of comparisons is at most the level that they are held to. The family may be
// larger than p: those not given count as 1.
func Holm(p []float64, family int) []float64 {
	sorted, order := slices.Clone(p), make([]int, len(p))
	floats.Argsort(sorted, order)
	adjusted, floor := make([]float64, len(p)), 0.0
	for rank, i := range order {
		floor = max(floor, min(1, float64(family-rank)*p[i]))
		adjusted[i] = floor
	}
	return adjusted
}

// Heterogeneity returns the p-value of two or more independent differences being
// the same on these tasks (Cochran's Q).
func Heterogeneity(differences []Difference) float64 {
	deltas, weights := make([]float64, len(differences)), make([]float64, len(differences))
	for i, d := range differences {
		deltas[i], weights[i] = d.Delta, 1/(d.TheseTasks.SE*d.TheseTasks.SE)
	}
	q := stat.PopVariance(deltas, weights) * floats.Sum(weights)
	return distuv.ChiSquared{K: float64(len(deltas) - 1)}.Survival(max(q, 0))
}
