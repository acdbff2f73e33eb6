package results

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bakeoff/bakeoff/campaign/fspath"
)

// What lies under a campaign's folder besides trials and summaries. None of
// these names may end in ".json", which other tools take for a trial.
const (
	stateDir      = ".bakeoff"
	planFile      = stateDir + "/plan"
	indexFile     = stateDir + "/index"
	findingsFile  = stateDir + "/findings"
	answersDir    = stateDir + "/answers"
	lockFile      = stateDir + "/lock"
	spendFile     = stateDir + "/spend"
	tempDir       = stateDir + "/tmp"
	detailDir     = stateDir + "/details"
	baselineDir   = stateDir + "/baselines"
	heldDir       = stateDir + "/held"
	supersededDir = stateDir + "/superseded"
)

// ClusterDir is where, under a campaign's folder, a run on a cluster notes its
// trials that are under way.
const ClusterDir = stateDir + "/cluster"

// SummaryFile is the name of a campaign's stored summary, in its folder.
const SummaryFile = "summary.json"

var summaryFiles = []string{SummaryFile, "summary.md", "summary.csv"}

// IsSummaryFile reports whether name is that of one of a campaign's summary files.
func IsSummaryFile(name string) bool { return slices.Contains(summaryFiles, name) }

// maxName leaves room for a suffix within the 255 bytes of a file name.
const maxName = 200

// A Key names one trial of a campaign.
type Key struct {
	Task    string `json:"task"`
	Variant string `json:"variant_label"`
	Repeat  int    `json:"repeat"`
}

// unportable has the characters that Windows, and so a CI service's artifact store, refuses in a name.
const unportable = `":<>|*?`

// PortableName returns a campaign's name as it is written in a file's or a folder's.
// A name that travels is unchanged.
func PortableName(name string) string {
	if !strings.ContainsAny(name, unportable) {
		return name
	}
	return escapeName(name, unportable)
}

// CampaignDir returns the folder under root that has the named campaign, or would get it.
// One that is stored under the plain name stays there, since the user's scripts may name it.
func CampaignDir(root, name string) string {
	portable := filepath.Join(root, PortableName(name))
	plain := filepath.Join(root, name)
	if !fspath.Exists(portable) && fspath.IsDir(plain) {
		return plain
	}
	return portable
}

// CampaignName returns the name that a campaign's folder stands for.
func CampaignName(dir string) string {
	folder := filepath.Base(dir)
	name, err := url.PathUnescape(folder)
	if err != nil || PortableName(name) != folder {
		return folder
	}
	return name
}

// TrialPath returns the file of a trial in the campaign folder dir.
func TrialPath(dir string, k Key) string {
	return filepath.Join(dir, k.stemIn(dir)+".json")
}

// stem is the path of the trial's file within a campaign's folder, less its ending.
func (k Key) stem() string { return k.stemWithout(unportable) }

// literalStem is the stem as Calibra and the first release write it.
func (k Key) literalStem() string { return k.stemWithout("") }

func (k Key) stemWithout(characters string) string {
	return escapeName(k.Task, characters) + "/" + escapeName(k.Variant, characters) + "_" + strconv.Itoa(k.Repeat)
}

// stemIn is the stem under which the campaign folder dir has the trial, or would put it.
func (k Key) stemIn(dir string) string {
	stem := k.stem()
	if !strings.ContainsAny(k.Task, unportable) && !strings.ContainsAny(k.Variant, unportable) {
		return stem
	}
	literal := k.literalStem()
	if !fspath.Exists(filepath.Join(dir, stem+".json")) && fspath.Exists(filepath.Join(dir, literal+".json")) {
		return literal
	}
	return stem
}

// FileName turns any name into one safe path element. Ordinary names are
// unchanged, and different names stay different.
func FileName(name string) string { return escapeName(name, "") }

// escapeName is FileName with further characters to escape.
func escapeName(name, characters string) string {
	reserved := IsSummaryFile(name)
	unusual := func(c rune) bool {
		return c < ' ' || c == 0x7f || c == '/' || c == '\\' || c == '%' || strings.ContainsRune(characters, c)
	}
	if name != "" && name[0] != '.' && len(name) <= maxName && !reserved && !strings.ContainsFunc(name, unusual) {
		return name
	}
	var b strings.Builder
	for i := range len(name) {
		c := name[i]
		if unusual(rune(c)) || c == '.' && (i == 0 || reserved) {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	switch escaped := b.String(); {
	case escaped == "":
		return "%"
	case len(escaped) > maxName:
		sum := sha256.Sum256([]byte(name))
		return fmt.Sprintf("%s%%~%x", strings.ToValidUTF8(escaped[:maxName-20], ""), sum[:8])
	default:
		return escaped
	}
}
