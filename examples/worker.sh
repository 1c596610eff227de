#!/bin/sh
# A worker for trying `planlog run` without a model. It finds no fault with anything.
# A real one would pass the prompt on standard input to a model, and print the model's reply.
case $PLANLOG_ROLE:$(cat) in
validator:*) echo 'Verdict: PASS' ;;
*'"findings"'*) echo '{"findings": [], "verdict": "PASS", "confidence": 0.8}' ;;
planner-* | synthesizer:*)
    printf '# Plan\n\n### Phase 1: Storage\n**Acceptance Criteria**: a note survives a restart\n'
    ;;
*) printf 'Nothing to add.\n\nConfidence: 0.8\n' ;;
esac
