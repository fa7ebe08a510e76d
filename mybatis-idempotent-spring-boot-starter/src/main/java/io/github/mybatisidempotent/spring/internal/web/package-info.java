/**
 * Spring MVC: recorded answers and problem details. One jar serves {@code javax.servlet} and {@code
 * jakarta.servlet}, so only the two {@code ServletApi} classes name a servlet type.
 */
@NullMarked
package io.github.mybatisidempotent.spring.internal.web;

import org.jspecify.annotations.NullMarked;
