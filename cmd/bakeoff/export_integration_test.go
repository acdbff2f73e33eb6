//go:build integration

package main

import "testing"

func TestExportIntegration(t *testing.T) { runScripts(t, "testdata/integration/export") }
