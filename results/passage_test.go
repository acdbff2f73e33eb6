package results

import (
	"strings"
	"testing"
)

func TestArgumentsNestedTooDeepStayText(t *testing.T) {
	arguments := strings.Repeat("[", 16<<20)
	m := Message{ToolCalls: []ToolCall{{Name: "run", Arguments: arguments}}}
	if got := m.Plain(); got != "run\n"+arguments {
		t.Errorf("got %.40q", got)
	}
}
