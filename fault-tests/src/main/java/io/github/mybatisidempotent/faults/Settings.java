package io.github.mybatisidempotent.faults;

import java.time.Duration;
import java.util.List;

/**
 * The size of a run on one database.
 *
 * @param seed draws the requests and the order of the faults; the threads' timing is not seeded
 * @param requests the run goes on until the clients have drawn at least this many
 * @param faults each of these strikes once, spread evenly over the requests
 * @param limit the run fails if this long passes with no fault that strikes, and no end
 * @param guarded false to use the mapper and the service that lack their protection
 */
record Settings(
    long seed, int clients, int requests, List<Strike> faults, Duration limit, boolean guarded) {}
