package main

func prepareRows() []row {
	// A campaign has 10 variants, and 5 repeats of each task.
	onCampaign := func(name string, c func(l *lab, tasks int) command) row {
		return row{name: name, size: 50, unit: "tasks", run: func(l *lab, tasks int) result {
			l.campaign(design{variants: 10, tasks: tasks, repeat: 5, model: "good"})
			return result{ours: l.time(c(l, tasks)), floor: l.spawnFloor(1, 1) + l.readFloor("tasks")}
		}}
	}
	alone := func(name string, c func(l *lab) command) row {
		return row{name: name, size: 1, unit: "call", run: func(l *lab, _ int) result {
			return result{ours: l.time(c(l)), floor: l.spawnFloor(1, 1)}
		}}
	}
	return []row{
		{name: "validate", size: 50, unit: "tasks", target: target{faster: 10}, run: validate},
		onCampaign("dry-run", func(l *lab, tasks int) command {
			return l.bakeoff("run", "campaign.toml", "--dry-run").saying("Total trials: ", 50*tasks)
		}),
		onCampaign("profile", func(l *lab, tasks int) command { return l.bakeoff("profile", "campaign.toml").saying("m009") }),
		onCampaign("inspect", func(l *lab, _ int) command { return l.bakeoff("inspect", "campaign.toml").saying("read_file") }),
		alone("setup", func(l *lab) command {
			return l.bakeoff("setup", "--root", "project").between(func() {
				l.remover("project")()
				l.write("project/AGENTS.md", "Be careful.\n")
			}, func() { l.holds("project/bakeoff.toml", "AGENTS.md") })
		}),
		alone("schema", func(l *lab) command { return l.bakeoff("schema", "summary").saying("pass_rate") }),
	}
}

func validate(l *lab, tasks int) result {
	l.campaign(design{variants: 10, tasks: tasks, repeat: 5, model: "good"})
	return result{
		ours:  l.time(l.bakeoff("validate", "campaign.toml").saying(50*tasks, " trials")),
		peer:  l.time(l.calibra("validate", "campaign.toml").saying(50*tasks, " trials")),
		floor: l.spawnFloor(1, 1) + l.readFloor("tasks"),
	}
}
