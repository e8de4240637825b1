package casejudge;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs the tests of JUnit 4 and 3. A test is called {@code Class.method}, with {@code [N]} if it has parameters. */
final class JUnit4 extends RunListener implements TestLog.Framework {
    private TestLog log;
    private final Map<Description, String> names = new LinkedHashMap<>();
    /** Whether the tests that are running count as one, because the list names only their method. */
    private boolean isOneTest;

    @Override
    public void run(TestLog log, List<Class<?>> classes) {
        this.log = log;
        JUnitCore core = new JUnitCore();
        core.addListener(this);
        for (Class<?> type : classes) {
            if (hasTests(type)) {
                runClass(core, type);
            }
        }
    }

    private static boolean hasTests(Class<?> type) {
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Method method : owner.getDeclaredMethods()) {
                if (method.isAnnotationPresent(Test.class)) {
                    return true;
                }
            }
        }
        return type.isAnnotationPresent(RunWith.class) || junit.framework.TestCase.class.isAssignableFrom(type);
    }

    private void runClass(JUnitCore core, Class<?> type) {
        String prefix = TestLog.prefixOf(type.getName());
        if (!log.done.isEmpty() && !log.pending.isEmpty() && !type.isAnnotationPresent(RunWith.class)
                && log.pending.stream().noneMatch(name -> name.startsWith(prefix))) {
            return;
        }
        log.setUp(prefix);
        Runner runner = Request.aClass(type).getRunner();
        names.clear();
        nameTests(runner.getDescription(), new HashMap<>());

        Set<Description> separate = new HashSet<>();
        Map<String, Set<Description>> byMethod = new LinkedHashMap<>();
        for (Map.Entry<Description, String> test : names.entrySet()) {
            String method = test.getValue().split("\\[")[0];
            if (log.done.contains(method) || log.done.contains(test.getValue())) {
                continue;
            }
            if (!method.equals(test.getValue()) && log.pending.contains(method)) {
                byMethod.computeIfAbsent(method, name -> new HashSet<>()).add(test.getKey());
            } else {
                separate.add(test.getKey());
            }
        }
        if (separate.size() == names.size()) {
            core.run(runner);
        } else if (!separate.isEmpty()) {
            core.run(only(type, separate));
        }
        for (Map.Entry<String, Set<Description>> method : byMethod.entrySet()) {
            log.start(method.getKey());
            isOneTest = true;
            core.run(only(type, method.getValue()));
            isOneTest = false;
            log.end();
        }
    }

    private void nameTests(Description description, Map<String, Integer> counts) {
        for (Description child : description.getChildren()) {
            nameTests(child, counts);
        }
        String given = description.getMethodName();
        if (description.isTest() && given != null) {
            String method = given.split("[\\[( ]")[0];
            String name = TestLog.prefixOf(description.getClassName()).concat(method);
            int count = counts.getOrDefault(name, 0) + 1;
            counts.put(name, count);
            names.put(description, method.equals(given) ? name : name + "[" + count + "]");
        }
    }

    private static Request only(Class<?> type, Set<Description> tests) {
        return Request.aClass(type).filterWith(new Filter() {
            @Override
            public boolean shouldRun(Description description) {
                return tests.contains(description) || description.getChildren().stream().anyMatch(this::shouldRun);
            }

            @Override
            public String describe() {
                return "the tests that have no result yet";
            }
        });
    }

    /** Whether JUnit reports this in place of a class that it cannot run, as when its parameters cannot be made. */
    private static boolean standsForClass(Description test) {
        return test.getMethodName() == null || test.getMethodName().equals("initializationError");
    }

    private String nameOf(Description test) {
        String method = test.getMethodName() == null ? "*" : test.getMethodName();
        return names.getOrDefault(test, TestLog.prefixOf(test.getClassName()).concat(method));
    }

    @Override
    public void testStarted(Description test) {
        if (!isOneTest && !standsForClass(test)) {
            log.start(nameOf(test));
        }
    }

    @Override
    public void testFinished(Description test) {
        if (!isOneTest && !standsForClass(test)) {
            log.end();
        }
    }

    @Override
    public void testIgnored(Description test) {
        if (!isOneTest) {
            log.disabled(nameOf(test));
        }
    }

    @Override
    public void testFailure(Failure failure) {
        addProblem(failure, false);
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        addProblem(failure, true);
    }

    private void addProblem(Failure failure, boolean isSkip) {
        Description test = failure.getDescription();
        boolean isOfClass = !isOneTest && standsForClass(test);
        if (isOfClass) {
            log.setUp(TestLog.prefixOf(test.getClassName()));
        }
        if (isSkip) {
            log.addSkip(failure.getException());
        } else {
            log.addProblem(failure.getException());
        }
        if (isOfClass) {
            log.end();
        }
    }
}
