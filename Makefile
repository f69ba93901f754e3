# Each target does all of its own set-up. Pass flags in ARGS, as in: make e2e ARGS='volumes --k8s 1.33'
KUBE_TEARDOWN = node dist/harness/cli/main.js
INSTALLED = node_modules/.package-lock.json
BUILT = dist/harness/cli/main.js
STRYKER = node_modules/.cache/stryker
STRYKER_VERSION = 9.6.1
SOURCES = $(shell find harness suites scripts/build.ts -type f -o -type d)

.PHONY: e2e soak sweep bench test test-interruptions test-existing test-package unit mutation check docs build track-record clean
.DELETE_ON_ERROR:

e2e: $(BUILT)
	$(KUBE_TEARDOWN) run $(ARGS)

soak: $(BUILT)
	$(KUBE_TEARDOWN) soak $(if $(RESUME),--resume '$(RESUME)',--duration '$(or $(DURATION),1h)') $(ARGS)

sweep: $(BUILT)
	$(KUBE_TEARDOWN) sweep $(ARGS)

bench: $(BUILT)
	out=results/bench-$$(date +%F-%H%M%S) && node --import tsx scripts/bench-churn.ts --out $$out $(ARGS) && \
	  node --import tsx scripts/bench-check.ts $$out
	node --import tsx scripts/bench-start.ts
	node --expose-gc --import tsx scripts/bench-scale.ts
	node --import tsx scripts/bench-run.ts $(PARTS)

test: check $(BUILT)
	node --import tsx scripts/test.ts $(ARGS)

test-interruptions: $(BUILT)
	node --import tsx scripts/test.ts $(or $(ARGS),test/interruptions)

test-existing: $(BUILT)
	node --import tsx scripts/test.ts test/existing

test-package: $(INSTALLED)
	node --import tsx test/package/installed.ts

unit: $(BUILT)
	node --import tsx scripts/test.ts --unit $(ARGS)

# As in: make mutation SAMPLE=all ARGS=harness/judging/mechanisms
mutation: $(BUILT) $(STRYKER)/$(STRYKER_VERSION)
	node --import tsx scripts/mutation.ts $(if $(SAMPLE),--sample '$(SAMPLE)') $(if $(SEED),--seed '$(SEED)') $(ARGS)

check: $(INSTALLED)
	npx prettier --check --log-level warn .
	npm run --silent lint
	npm run --silent typecheck

docs: $(INSTALLED)
	node --import tsx scripts/docs.ts

track-record: $(BUILT)
	$(KUBE_TEARDOWN) track-record $(ARGS)

clean: $(BUILT)
	$(KUBE_TEARDOWN) clean

build: $(BUILT)

$(BUILT): $(INSTALLED) $(SOURCES)
	npm run --silent build

$(INSTALLED): package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

# Not in package.json, as it is 64 MB that only `mutation` needs. Stryker 10 needs Node 22.
$(STRYKER)/$(STRYKER_VERSION): $(INSTALLED)
	npm install --prefix $(STRYKER) --ignore-scripts --no-audit --no-fund @stryker-mutator/core@$(STRYKER_VERSION)
	@touch $@
