timeout 60 uv run pytest -q | tail -3; npm test; cargo test; go test ./...
=== 1 failed, 13 passed in 0.42s ===
test result: FAILED. 1 passed; 1 failed; 0 ignored
Tests:       1 failed, 2 passed, 3 total
