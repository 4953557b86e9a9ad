"""Draft a migration from what the table classes have and the migrations lack.

python scripts/new_migration.py 0007 "What it adds"

It compares with the database of `primarysite up`. Views, policies and checks on old tables are not drafted.
"""

import sys

from alembic import command

from primarysite.settings import load_settings
from primarysite.store.database import engine_for
from primarysite.store.migrate import alembic_config

with engine_for(load_settings().database()).connect() as connection:
    command.revision(alembic_config(connection), sys.argv[2], autogenerate=True, rev_id=sys.argv[1])
