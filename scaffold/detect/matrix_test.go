package detect

import "testing"

func TestMatricesAndOddJobs(t *testing.T) {
	app := scripts(`"test": "jest", "style": "prettier --check ."`)
	expect(t, map[string]expectation{
		"folders, but not shards": {
			tree{"a/package.json": app, "b/package.json": app, workflowFile: workflow(
				"strategy: {matrix: {dir: [a, b], shard: [x, y]}}",
				"defaults: {run: {working-directory: '${{ matrix.dir }}'}}",
				"steps:", "- run: npm run style", "- run: npm test -- --shard ${{ matrix.shard }}",
			)},
			"cd a && npm run style; cd b && npm run style; cd a && npm run test; cd b && npm run test", "only CI",
		},
		"scripts": {
			tree{"package.json": app, workflowFile: workflow(
				"strategy: {matrix: {job: [style, test]}}", "steps:", "- run: npm run ${{matrix.job}}",
			)},
			"npm run style; npm run test", "",
		},
		"a linter with an expression": {
			tree{"setup.py": "", workflowFile: workflow("steps:", "- run: ruff check --select ${{ matrix.v }}")},
			"PY -m ruff check .", "only CI",
		},
		"a linter with a version": {
			tree{"package.json": "{}", workflowFile: workflow("steps:", "- run: npx @biomejs/biome@2 ci")},
			"npx @biomejs/biome@2 ci", "",
		},
		"a linter in a pipe": {
			tree{workflowFile: workflow("steps:", "- run: yamllint . | tee log")},
			"bash -eo pipefail -c 'yamllint . | tee log'", "",
		},
		"a deployment": {
			tree{"package.json": app, workflowFile: workflow(
				"environment: live", "env: {API: 'https://example.invalid'}", "steps: [{run: npm test}]",
			)},
			"npm run test", "deployment",
		},
	})
}
