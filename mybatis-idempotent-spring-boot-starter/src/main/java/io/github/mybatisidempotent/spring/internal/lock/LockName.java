package io.github.mybatisidempotent.spring.internal.lock;

/**
 * Names one lock.
 *
 * @param scope as it is written in the annotation
 * @param key the escaped parts, joined by colons
 * @param text the escaped scope and the key, which is how the lock is stored
 */
record LockName(String scope, String key, String text) {}
