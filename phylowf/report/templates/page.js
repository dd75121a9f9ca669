// The page can be read without this: a branch is a link to its clade.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
document.documentElement.classList.add("scripted");

// A file is saved from what the page shows, so the page holds each only once.
for (const link of all("a.save")) {
  const { src, textContent } = link.closest("figure").querySelector("img, pre");
  const content = src ? Uint8Array.from(atob(src.split(",")[1]), (c) => c.charCodeAt(0)) : textContent;
  const type = src ? "image/svg+xml" : "text/plain;charset=utf-8";
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.hidden = false;
}

const overflows = new ResizeObserver((changes) => {
  for (const { target: box } of changes) {
    box.parentElement.classList.toggle("too-wide", box.scrollWidth > box.clientWidth + 1);
    box.parentElement.classList.toggle("too-tall", box.scrollHeight > box.clientHeight + 1);
  }
});
const measure = (box) => {
  overflows.unobserve(box);
  overflows.observe(box);
};
all(".scroll").forEach(measure);
addEventListener("toggle", ({ target }) => all(".scroll", target).forEach(measure), true);

function choose(tree, id) {
  const card = document.getElementById(id);
  const side = BigInt(card.dataset.side);
  for (const other of all("article", tree)) other.classList.toggle("shown", other === card);
  for (const link of all("a", tree)) link.setAttribute("aria-current", link.getAttribute("href") === `#${id}`);
  for (const tip of all(".tip", tree)) {
    tip.classList.toggle("member", Boolean((side >> BigInt(tip.dataset.taxon)) & 1n));
  }
  card.querySelector(".reason").scrollIntoView({ block: "nearest" });
}

function search(tree, query) {
  const plain = (name) => name.normalize().toLowerCase().replaceAll("_", " ");
  const wanted = plain(query).trim();
  const tips = all(".tip", tree);
  const found = tips.filter((tip) => wanted && plain(tip.dataset.name).includes(wanted));
  for (const tip of tips) tip.classList.toggle("found", found.includes(tip));
  tree.querySelector("output").value = wanted && `${found.length} of ${tips.length} taxa`;
  if (!found.length) return;
  // Only the tree's box moves, so that the search field stays in view.
  const box = tree.querySelector(".scroll");
  const below = found[0].getBoundingClientRect().top - box.getBoundingClientRect().top;
  box.scrollBy(box.scrollWidth, below - box.clientHeight / 2);
}

for (const tree of all(".cladogram")) {
  tree.querySelector(".search").hidden = false;
  tree.querySelector("input").oninput = ({ target }) => search(tree, target.value);
  for (const link of all("a", tree)) {
    link.onclick = (event) => {
      event.preventDefault();
      choose(tree, link.getAttribute("href").slice(1));
    };
  }
}
const linked = document.querySelector(`.cladogram article[id="${CSS.escape(location.hash.slice(1))}"]`);
if (linked) choose(linked.closest(".cladogram"), linked.id);

// For browsers in which a style sheet cannot open folded parts.
let folded = [];
addEventListener("beforeprint", () => {
  folded = all("details:not([open])");
  for (const part of folded) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of folded) part.open = false;
});
