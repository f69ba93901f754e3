// Each colour is a light and a dark value. No meaning rests on colour alone: bars, badges and squares carry their text.
export const COLOURS = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f6f8, #0e1116); --card: light-dark(#fff, #171b22); --inset: light-dark(#f1f3f6, #20252e);
  --text: light-dark(#1b212b, #e4e8ee); --faint: light-dark(#5a6472, #9aa5b4); --rule: light-dark(#dde1e7, #2f3642);
  --red: light-dark(#c21f2e, #ff8085); --amber: light-dark(#8f5a00, #efb54a); --green: light-dark(#16733a, #5fcf85);
  --blue: light-dark(#1a5fc8, #7db3ff); --violet: light-dark(#7340c4, #bd9cff); --teal: light-dark(#0a6f78, #52ccd4);
  --pink: light-dark(#b42a80, #f78fcd); --olive: light-dark(#6b7a00, #c5d65a);
}
.violated, .error, .overlap, .line-10 { --tone: var(--red) }
.known, .waived, .ending, .line-1 { --tone: var(--amber) }
.passed, .running, .line-2 { --tone: var(--green) }
.by-design, .mount, .line-0 { --tone: var(--blue) }
.inconclusive, .did-not-land, .attached, .line-3 { --tone: var(--violet) }
.process, .line-4 { --tone: var(--teal) }
.fault, .line-11 { --tone: var(--pink) }
.call, .line-5 { --tone: var(--olive) }
.skipped, .waiting, .done, .line-6 { --tone: var(--faint) }
.line-7 { --tone: var(--text) } .line-8 { --tone: light-dark(#e0660b, #ff9752) } .line-9 { --tone: light-dark(#12a5e0, #4a74e8) }
`;
