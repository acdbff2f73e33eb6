package main

import (
	"fmt"
	"strings"
)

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
		onCampaign("profile", func(l *lab, _ int) command { return l.bakeoff("profile", "campaign.toml").saying("m009") }),
		onCampaign("inspect", func(l *lab, _ int) command { return l.bakeoff("inspect", "campaign.toml").saying("read_file") }),
		{name: "check", size: 50, unit: "tasks", run: checkTasks},
		onCampaign("metric-suggest", func(l *lab, _ int) command {
			l.write("report.schema.json", `{"type": "object"}`)
			return l.bakeoff("metric", "suggest", "campaign.toml").saying("report.schema.json")
		}),
		{name: "judge-calibrate", size: 100, unit: "labels", run: calibrate},
		alone("version", func(l *lab) command { return l.bakeoff("--version").saying("bakeoff") }),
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
	r := l.beside(
		l.bakeoff("validate", "campaign.toml").saying(50*tasks, " trials"),
		l.calibra("validate", "campaign.toml").saying(50*tasks, " trials"),
	)
	r.floor = l.spawnFloor(1, 1) + l.readFloor("tasks")
	return r
}

// checkTasks runs each task's verifier three times.
func checkTasks(l *lab, tasks int) result {
	l.campaign(design{variants: 1, tasks: tasks, repeat: 1, model: "good"})
	return result{ours: l.time(l.bakeoff("check", "campaign.toml").saying(tasks, " tasks")), floor: l.spawnFloor(2*3*tasks, 2)}
}

// calibrate asks a judge three times about each of n trials. Half of them fail,
// and the task's prompt scripts the judge's verdict.
func calibrate(l *lab, n int) result {
	l.campaign(design{variants: 1, tasks: 2, repeat: n / 2, model: "good"})
	labels := "task,variant,repeat,label\n"
	for t, verdict := range []string{"PASS", "FAIL"} {
		l.write("tasks/"+taskName(t)+"/task.md", "Say this.\nSAY VERDICT: "+verdict+"\n")
		l.write("tasks/"+taskName(t)+"/env/main.txt", "hello\n")
		for repeat := range n / 2 {
			labels += fmt.Sprintf("%s,%s,%d,%s\n", taskName(t), variantLabel(0), repeat, strings.ToLower(verdict))
		}
	}
	l.once(l.fresh(l.Bakeoff, n, 8))
	l.write("labels.csv", labels)
	l.write("rubric.md", "Is the work done?\n")
	l.write("campaign.toml", l.read("campaign.toml")+
		"[[judge]]\nname = 'done'\nprovider = 'generic'\nmodel = 'good'\nrubric = 'rubric.md'\nsession = { base_url = '"+l.model.URL+"/v1' }\n")
	c := l.bakeoff("judge", "calibrate", "campaign.toml", "done", "--labels", "labels.csv")
	client := newClient()
	return result{
		ours:  l.time(c.between(l.remover("done.calibration.json"), func() { l.holds("done.calibration.json", "digest") })),
		floor: l.floor(3*n, 2, func(int) error { return ask(client, l.model.URL+"/v1", "dummy", "good", prompt) }),
	}
}
