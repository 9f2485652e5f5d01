# Everything generated goes in .workspace/ and out/.
RUN := scripts/in-workspace
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo test lint build gazebo bench clean

# ROAD=file drives that road instead; PRESET=name sets the vehicle; ARGS are more options (see ARGS=--help).
demo: build
	@$(RUN) python scripts/demo.py $(if $(ROAD),"$$ROAD") $(if $(PRESET),--preset "$$PRESET") $(ARGS)

test: lint
	$(RUN) python -m pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: build
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy

build:
	@scripts/build

gazebo: build
	@scripts/gazebo $(ARGS)

# Runs them all, one at a time, and fails if any missed a goal.
bench: build
	@missed=; for script in $$(grep -l '^if __name__ == "__main__"' benchmarks/*.py); do \
	  echo "== $$script"; $(RUN) python $$script || missed="$$missed $$script"; \
	done; [ -z "$$missed" ] || { echo "Missed a goal:$$missed"; exit 1; }

clean:
	rm -rf .workspace
