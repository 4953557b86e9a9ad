# For analysts' SQL: docker compose -f docker-compose.yml -f deploy/publish-database.yml up -d
services:
  postgres:
    ports: ["${DATABASE_ADDRESS:-127.0.0.1}:5432:5432"]
