package io.github.mybatisidempotent.example.tour;

import java.util.Map;

/** What one run sent, and what the database held afterwards. */
record Outcome(Map<String, Integer> sql, String counts, boolean exact) {}
