import figtree.application.FigTreeNexusImporter;
import java.io.FileReader;
import java.nio.charset.StandardCharsets;
import jebl.evolution.graphs.Node;
import jebl.evolution.trees.RootedTree;
import jebl.evolution.trees.RootedTreeUtils;

/** Prints each inner node's status and confidence, and then its taxa, with tabs between. */
public class ReadWithFigTree {
    public static void main(String[] paths) throws Exception {
        var importer = new FigTreeNexusImporter(new FileReader(paths[0], StandardCharsets.UTF_8));
        var tree = (RootedTree) importer.importNextTree();
        for (Node node : tree.getInternalNodes()) {
            var line = node.getAttribute("status") + "\t" + node.getAttribute("confidence");
            for (Node tip : RootedTreeUtils.getDescendantTips(tree, node)) {
                line += "\t" + tree.getTaxon(tip).getName();
            }
            System.out.write((line + "\n").getBytes(StandardCharsets.UTF_8));
        }
    }
}
