import { beforeEach, inject } from "vitest";

beforeEach(({ skip }) => skip(!inject("postgresUrl"), "PostgreSQL is not available"));
