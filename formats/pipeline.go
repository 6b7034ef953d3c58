package formats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
)

// stages are the steps that make a batch. fill and settle run one batch at a
// time and in order; parse runs on all cores. fill returns io.EOF at the end.
type stages struct {
	ctx    context.Context
	fill   func(*Batch) error
	parse  func(*Batch)
	settle func(*Batch) error
	// coreFree, if not nil, is closed once other work no longer takes up a core.
	coreFree <-chan struct{}
}

// pipeline lets each goroutine take a batch through every step, so that the
// bytes stay in one core's cache. Tickets keep the ordered steps in order.
type pipeline struct {
	stages
	filling   sync.Mutex
	tickets   int64
	exhausted bool
	spinning  atomic.Bool

	mu                 sync.Mutex
	turn               sync.Cond
	settled, committed atomic.Int64
	err                error
}

var batches = sync.Pool{New: func() any { return new(Batch) }}

func (s stages) run(newWorker func() Worker) error {
	p := &pipeline{stages: s}
	p.turn.L = &p.mu
	var all sync.WaitGroup
	over := make(chan struct{})
	// More goroutines than cores would hide the waits, and lose more in cold caches.
	for i := range min(runtime.GOMAXPROCS(0), 16) {
		worker := newWorker()
		all.Go(func() {
			if i == 0 {
				defer close(over)
			} else if i == 1 && s.coreFree != nil {
				select {
				case <-s.coreFree:
				case <-over:
				}
			}
			defer p.recover()
			b := batches.Get().(*Batch)
			for p.pass(b, worker) {
			}
			if cap(b.data) <= 4*blockSize {
				batches.Put(b)
			}
		})
	}
	all.Wait()
	return p.err
}

// pass takes one batch through. An error waits for the batch's turn, so that
// the first one in the file is the one reported.
func (p *pipeline) pass(b *Batch, worker Worker) bool {
	ticket, err := p.take(b)
	if err == io.EOF {
		return false
	}
	if err == nil && p.parse != nil {
		p.parse(b)
	}
	if !p.inTurn(&p.settled, ticket, func() error {
		if err == nil && p.settle != nil {
			err = p.settle(b)
		}
		return nil
	}) {
		return false
	}
	if err == nil && worker.Work != nil {
		err = worker.Work(b)
	}
	return p.inTurn(&p.committed, ticket, func() error {
		if err == nil && worker.Commit != nil {
			err = worker.Commit(b)
		}
		return err
	})
}

func (p *pipeline) take(b *Batch) (ticket int64, err error) {
	if !p.spin(p.filling.TryLock) {
		p.filling.Lock()
	}
	defer p.filling.Unlock()
	if p.exhausted {
		return 0, io.EOF
	}
	b.reset()
	p.exhausted = true // stays so if fill panics
	if err = p.ctx.Err(); err == nil {
		err = p.fill(b)
	}
	p.exhausted = err != nil
	p.tickets++
	return p.tickets - 1, err
}

// spin waits briefly without sleeping, as most waits are over sooner than a
// sleeping thread wakes. One worker at a time may, so that many cores do not all burn.
func (p *pipeline) spin(ready func() bool) bool {
	if ready() {
		return true
	} else if p.spinning.Swap(true) {
		return false
	}
	defer p.spinning.Store(false)
	for range 2000 {
		runtime.Gosched()
		if ready() {
			return true
		}
	}
	return false
}

func (p *pipeline) inTurn(counter *atomic.Int64, ticket int64, step func() error) bool {
	p.spin(func() bool { return counter.Load() == ticket })
	p.mu.Lock()
	for counter.Load() != ticket && p.err == nil {
		p.turn.Wait()
	}
	stopped := p.err != nil
	p.mu.Unlock()
	if stopped {
		return false
	}
	err := step()
	p.mu.Lock()
	defer p.mu.Unlock()
	counter.Add(1)
	if p.err == nil {
		p.err = err
	}
	p.turn.Broadcast()
	return p.err == nil
}

// ErrInternal wraps a panic in a worker, which would otherwise end the process
// without removing its temporary files.
var ErrInternal = errors.New("internal error")

func (p *pipeline) recover() {
	if cause := recover(); cause != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.err = fmt.Errorf("%w: %v", ErrInternal, cause)
		p.turn.Broadcast()
	}
}
