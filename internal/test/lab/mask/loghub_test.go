package mask

import (
	"log/slog"
	"slices"
	"testing"

	"github.com/redislog/redislog/internal/mask"
	"github.com/redislog/redislog/internal/test/lab/loghub"
)

// The folding rules were designed on the first sets, with the others out of sight.
var (
	designSets  = []string{"Android", "Apache", "Linux", "OpenStack"}
	heldOutSets = []string{"Hadoop", "HealthApp", "Proxifier", "Zookeeper"}
)

func messagesOf(lines []loghub.Line) (messages []string) {
	for _, l := range lines {
		messages = append(messages, l.Message)
	}
	return messages
}

func masked(lines []loghub.Line) (groups []string) {
	for _, l := range lines {
		groups = append(groups, mask.Variables(l.Message))
	}
	return groups
}

// folded finds the patterns of each level apart, as the Reader does.
func folded(lines []loghub.Line) (groups []string) {
	byLevel := make(map[slog.Level][]string)
	for _, l := range lines {
		byLevel[l.Level] = append(byLevel[l.Level], l.Message)
	}
	for level, messages := range byLevel {
		byLevel[level] = mask.Patterns(messages)
	}
	for _, l := range lines {
		groups = append(groups, byLevel[l.Level][0])
		byLevel[l.Level] = byLevel[l.Level][1:]
	}
	return groups
}

// accuracy is the share of lines whose group holds exactly the lines of their event.
func accuracy(lines []loghub.Line, groups []string) float64 {
	type pair struct{ group, event string }
	inGroup, inEvent, inBoth := map[string]int{}, map[string]int{}, map[pair]int{}
	for i, l := range lines {
		inGroup[groups[i]]++
		inEvent[l.Event]++
		inBoth[pair{groups[i], l.Event}]++
	}
	right := 0
	for p, n := range inBoth {
		if n == inGroup[p.group] && n == inEvent[p.event] {
			right += n
		}
	}
	return float64(right) / float64(len(lines))
}

func TestGroupingAccuracy(t *testing.T) {
	// Drain's means are of the figures in the README of logpai/logparser, tuned for each set.
	for name, half := range map[string]struct {
		sets  []string
		drain float64
	}{"design": {designSets, 0.834}, "held-out": {heldOutSets, 0.806}} {
		t.Run(name, func(t *testing.T) {
			var maskedMean, foldedMean float64
			for _, set := range half.sets {
				lines := loghub.Read(t, set)
				m, f := accuracy(lines, masked(lines)), accuracy(lines, folded(lines))
				t.Logf("%-10s masked %.3f, folded %.3f", set, m, f)
				maskedMean, foldedMean = maskedMean+m/float64(len(half.sets)), foldedMean+f/float64(len(half.sets))
			}
			t.Logf("%-10s masked %.3f, folded %.3f, Drain %.3f", "mean", maskedMean, foldedMean, half.drain)
			if foldedMean < half.drain {
				t.Error("folding is less accurate than Drain")
			}
		})
	}
}

func BenchmarkVariables(b *testing.B) {
	var messages []string
	for _, set := range slices.Concat(designSets, heldOutSets) {
		messages = append(messages, messagesOf(loghub.Read(b, set))...)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		mask.Variables(messages[i%len(messages)])
	}
}

func BenchmarkPatternsOf1000(b *testing.B) {
	for _, set := range designSets {
		messages := messagesOf(loghub.Read(b, set))[:1000]
		b.Run(set, func(b *testing.B) {
			for b.Loop() {
				mask.Patterns(messages)
			}
		})
	}
}
