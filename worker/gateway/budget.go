package gateway

import (
	"fmt"

	"github.com/bakeoff/bakeoff/results"
)

// bytesPerToken is the usual rule of thumb.
const bytesPerToken = 4

func (m *Meter) hasBudget() bool {
	return m.config.Ledger != nil && (m.config.Budget.MaxTotalTokens > 0 || m.config.Budget.MaxCostUSD > 0)
}

// checkBudget runs just before a call is sent, so only the calls that are
// already in flight can take the spend past a cap.
func (m *Meter) checkBudget() error {
	if !m.hasBudget() {
		return nil
	}
	switch limit, spent := m.config.Budget, m.config.Ledger.Total(); {
	case limit.MaxTotalTokens > 0 && spent.Tokens >= limit.MaxTotalTokens:
		return results.Faultf(results.ClassInfra, "%w: %d tokens of max_total_tokens = %d", ErrBudget, spent.Tokens, limit.MaxTotalTokens)
	case limit.MaxCostUSD > 0 && spent.CostUSD >= limit.MaxCostUSD:
		return results.Faultf(results.ClassInfra, "%w: $%.4f of max_cost_usd = %g", ErrBudget, spent.CostUSD, limit.MaxCostUSD)
	}
	return nil
}

// needsPrice reports whether a call to the model would escape the cost cap.
func (m *Meter) needsPrice(model string) bool {
	_, priced := m.config.Prices[model]
	return !priced && (m.config.Budget.MaxCostUSD > 0 || m.config.Budget.RequirePriceCoverage)
}

// book enters one try of a call in the ledger, whether or not it succeeded.
func (m *Meter) book(c *call, t *try) error {
	usage := t.reply.Usage
	if usage == nil && t.answering && m.hasBudget() {
		// The provider worked and did not say how much. Booking nothing would
		// give a cap that never trips. The trial's own usage stays unknown.
		said := t.reply.Message()
		output := len(said.Text) + len(said.Thinking)
		for _, call := range said.ToolCalls {
			output += len(call.Arguments)
		}
		usage = &results.Usage{Input: int64(len(c.Body) / bytesPerToken), Output: int64(output / bytesPerToken)}
		m.notifyOnce(fmt.Sprintf("%s reported no usage for a call: the budget counts such calls at %d bytes a token", c.route, bytesPerToken))
	}
	if usage == nil {
		return nil
	}
	return m.enter(c.priceKey(), *usage)
}

// Book enters usage that an agent reports itself, having called a
// "provider/model" without the gateway. It records no event.
func (s *Session) Book(model string, usage results.Usage) error { return s.meter.enter(model, usage) }

func (m *Meter) enter(model string, usage results.Usage) error {
	if m.config.Ledger == nil {
		return nil
	}
	if err := m.config.Ledger.Add(usage, usage.Cost(m.config.Prices, model)); err != nil {
		return results.Faultf(results.ClassInfra, "recording the spend: %w", err)
	}
	return nil
}
