package redistest

// A Fault is what a [Proxy] does to a pipeline that holds an EXEC. All but None
// cut the client's connection without a reply.
//
// The late faults keep the server's side open, with its WATCH, and hold the
// pipeline for the next EXEC that the server gets from any other connection.
// With one writer, that is the retry.
type Fault int

const (
	None           Fault = iota
	LoseReply            // the server runs it
	CutBefore            // the server gets none of it
	CutMidway            // the server gets half of the bytes up to EXEC, so does not commit
	Late                 // the server gets it once it has answered the next EXEC
	LateBeforeExec       // the server runs it just before the pipeline with the next EXEC
)

// SetFaults has next choose the fault for each pipeline that holds an EXEC.
// Calls to next never overlap, and it must not call the proxy. Nil ends the faults.
func (p *Proxy) SetFaults(next func() Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.nextFault = next
}

// Faults returns the number of faults injected, not counting None.
func (p *Proxy) Faults() int { return int(p.faults.Load()) }

// WaitLate delivers the late pipelines that no EXEC has released, and returns
// when the server has dealt with every late pipeline.
func (p *Proxy) WaitLate() {
	p.tb.Helper()
	Eventually(p.tb, "late pipelines to be delivered", func() bool {
		p.release(LateBeforeExec)()
		p.release(Late)()
		return p.undelivered.Load() == 0
	})
}

func (p *Proxy) chooseFault() Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.nextFault == nil {
		return None
	}
	fault := p.nextFault()
	if fault != None {
		p.faults.Add(1)
	}
	return fault
}

// transact sends a pipeline that holds an EXEC and ends with the link's nth
// command. It reports whether the link is still usable.
func (p *Proxy) transact(l *link, pipe pipeline, n int) bool {
	switch fault := p.chooseFault(); fault {
	case None, LoseReply:
		p.release(LateBeforeExec)()
		l.trigger.Store(&trigger{replies: n, run: p.release(Late)})
		if fault == None {
			l.server.Write(pipe.raw)
			return true
		}
		l.finish(pipe.raw)
	case CutBefore:
		l.finish(nil)
	case CutMidway:
		l.finish(pipe.raw[:pipe.execEnd/2])
	case Late, LateBeforeExec:
		p.hold(fault, func() { l.finish(pipe.raw) })
	}
	return false
}

func (p *Proxy) hold(fault Fault, deliver func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.undelivered.Add(1)
	p.held[fault] = append(p.held[fault], deliver)
}

// release takes the pipelines now held by a fault, and returns a function that delivers them.
func (p *Proxy) release(fault Fault) func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.held[fault]
	delete(p.held, fault)
	return func() {
		for _, deliver := range held {
			deliver()
			p.undelivered.Add(-1)
		}
	}
}
