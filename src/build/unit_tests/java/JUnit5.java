package casejudge;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs the tests of JUnit 5. A test is called {@code Class.method}, with {@code [N]} for each level of parameters or
 * dynamic tests.
 */
final class JUnit5 implements TestLog.Framework, TestExecutionListener {
    private TestLog log;
    private TestPlan plan;
    /** The test that is running. It may be a method with parameters, if the list names only the method. */
    private TestIdentifier current;

    @Override
    public void run(TestLog log, List<Class<?>> classes) {
        this.log = log;
        log.setUp("");
        Launcher launcher = LauncherFactory.create(LauncherConfig.builder()
                .enableTestEngineAutoRegistration(false)
                .enableTestExecutionListenerAutoRegistration(false)
                .addTestEngines(new JupiterTestEngine())
                .build());
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (Class<?> type : classes) {
            selectors.add(DiscoverySelectors.selectClass(type));
        }
        plan = discover(launcher, selectors);
        if (!log.done.isEmpty() && !log.pending.isEmpty()) {
            plan = discover(launcher, selectPending());
        }
        launcher.execute(plan, this);
    }

    private static TestPlan discover(Launcher launcher, List<DiscoverySelector> selectors) {
        return launcher.discover(LauncherDiscoveryRequestBuilder.request()
                .selectors(selectors)
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
                .build());
    }

    /** Selects the tests that have no result yet. Those with a number exist only once their method runs. */
    private List<DiscoverySelector> selectPending() {
        Map<String, List<String>> idsByMethod = new HashMap<>();
        for (TestIdentifier root : plan.getRoots()) {
            for (TestIdentifier node : plan.getDescendants(root)) {
                idsByMethod.computeIfAbsent(nameOf(node), name -> new ArrayList<>()).add(node.getUniqueId());
            }
        }
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (String name : log.pending) {
            String[] parts = name.replace("]", "").split("\\[");
            for (String method : idsByMethod.getOrDefault(parts[0], List.of())) {
                StringBuilder id = new StringBuilder(method);
                for (int level = 1; level < parts.length; level++) {
                    String kind = method.contains("/[test-template:") ? "test-template-invocation"
                            : level + 1 < parts.length ? "dynamic-container" : "dynamic-test";
                    id.append("/[").append(kind).append(":#").append(parts[level]).append(']');
                }
                selectors.add(DiscoverySelectors.selectUniqueId(id.toString()));
            }
        }
        return selectors;
    }

    /** Returns the name of a test or a method. For a class, it returns what the names of its tests start with. */
    private String nameOf(TestIdentifier node) {
        String id = node.getUniqueId();
        int number = id.lastIndexOf(":#");
        if (number > id.lastIndexOf('[')) {
            return nameOf(plan.getParent(node).get()) + "[" + id.substring(number + 2);
        }
        TestSource source = node.getSource().orElse(null);
        if (source instanceof MethodSource) {
            MethodSource method = (MethodSource) source;
            return TestLog.prefixOf(method.getClassName()).concat(method.getMethodName());
        }
        return source instanceof ClassSource ? TestLog.prefixOf(((ClassSource) source).getClassName()) : "";
    }

    private void setUp(TestIdentifier container) {
        String name = nameOf(container);
        log.setUp(name.isEmpty() || name.endsWith(".") ? name : name.concat("["));
    }

    @Override
    public void executionStarted(TestIdentifier node) {
        if (current != null) {
            return;
        }
        if (node.isTest() || log.pending.contains(nameOf(node))) {
            current = node;
            log.start(nameOf(node));
        } else {
            setUp(node);
        }
    }

    @Override
    public void executionSkipped(TestIdentifier node, String reason) {
        if (current == null) {
            log.disabled(nameOf(node).endsWith(".") ? nameOf(node).concat("*") : nameOf(node));
        }
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        Throwable error = result.getThrowable().orElse(null);
        if (error != null && current == null) {
            setUp(node);
        }
        if (error != null && result.getStatus() == TestExecutionResult.Status.ABORTED) {
            log.addSkip(error);
        } else if (error != null) {
            log.addProblem(error);
        }
        if (node.equals(current) || (error != null && current == null)) {
            current = null;
            log.end();
        }
    }
}
