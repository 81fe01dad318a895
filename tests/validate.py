"""Checks TOML or JSON files against a JSON Schema: validate.py SCHEMA FILE..."""

import json
import sys
from pathlib import Path

import jsonschema
import tomli

schema = json.loads(Path(sys.argv[1]).read_text())
jsonschema.Draft202012Validator.check_schema(schema)
for path in map(Path, sys.argv[2:]):
    data = (tomli if path.suffix == ".toml" else json).loads(path.read_text())
    for error in jsonschema.Draft202012Validator(schema).iter_errors(data):
        print(f"{path}: {error.json_path}: {error.message[:200]}")
        sys.exit(1)
print("valid")
