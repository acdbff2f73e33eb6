package worker

import (
	"cmp"
	"slices"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/worker/agent"
	"github.com/bakeoff/bakeoff/worker/sandbox"
)

// campaignSpec returns the box that the [sandbox] table alone describes.
func campaignSpec(c campaign.Sandbox) sandbox.Spec {
	spec := sandbox.Spec{
		PassEnv: c.PassEnv, ReadOnly: c.AllowedDirsRO, Writable: c.AllowedDirs,
		Limits: sandbox.Limits{
			Memory: int64(c.MemoryMB) << 20, Processes: c.MaxProcesses, Output: int64(c.MaxOutputMB) << 20, CPUs: c.CPUs,
		},
	}
	switch c.Network {
	case campaign.NetworkOff:
		spec.Network = sandbox.Offline
	case campaign.NetworkHost:
		spec.Network = sandbox.HostNetwork
	}
	if c.Image != "" {
		spec.Image = &sandbox.Image{Name: c.Image}
	}
	return spec
}

// boxSpec adds what a job's variant, agent and task need.
func boxSpec(job *Job, program *agent.Program) sandbox.Spec {
	spec, v, t := campaignSpec(job.Sandbox), job.Variant, job.Task
	spec.Programs = program.Programs
	if v.Reviewer != nil && len(v.Reviewer.Command.Files) == 0 {
		// A reviewer's own files are shown to it alone.
		spec.Programs = append(slices.Clip(spec.Programs), v.Reviewer.Command.Args[0])
	}
	spec.ReadOnly = slices.Concat(spec.ReadOnly, v.Session.AllowedDirsRO, program.ReadOnly)
	spec.Writable = slices.Concat(spec.Writable, v.Session.AllowedDirs)
	if t.Deps != "" {
		spec.ReadOnly = append(spec.ReadOnly, t.Deps)
	}
	if own := t.Container; own != nil {
		if own.Image != "" || own.Dockerfile != "" {
			spec.Image = &sandbox.Image{Name: own.Image, Dockerfile: own.Dockerfile, Context: own.Context, Digest: own.Digest, BuildTimeout: own.BuildTimeout}
		}
		if spec.Image != nil {
			spec.Image.Workdir = own.Workdir
		}
		spec.Limits.CPUs = cmp.Or(own.CPUs, spec.Limits.CPUs)
		spec.Limits.Memory = cmp.Or(int64(own.MemoryMB)<<20, spec.Limits.Memory)
	}
	if h := t.Harbor; h != nil {
		if h.NoNetwork {
			spec.Network = sandbox.Offline
		}
		if spec.Image != nil {
			spec.Image.User, spec.Image.Folders = h.AgentUser, []string{"/logs/agent", "/logs/verifier", "/logs/artifacts"}
		}
	}
	return spec
}
